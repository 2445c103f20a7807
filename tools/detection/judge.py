"""From the events of one run to what it caught, and what it got wrong."""

from dataclasses import dataclass
from typing import Any

from .cases import Case

Event = dict[str, Any]

EXIT_STATUS = {"fail": 1, "warn": 0, "blocked": 3, "pass": 0}
# Any check gives these when the runtime fails under it. They show nothing of its own judgement.
ACCIDENTS = {"runtime-error"}


@dataclass(frozen=True)
class Judgement:
    miss: str  # why the fault does not count as caught; empty if it does
    false_blame: list[str]
    seconds: float | None  # into the run, at the expected finding
    tripped: list[str]  # checks that failed or warned by their own judgement
    stopped: list[str]  # checks that hung, crashed or were overruled by the supervisor
    kinds: list[str]  # of all findings
    blocked: list[str]  # checks that gave a finding and no verdict


def of_type(events: list[Event], *types: str) -> list[Event]:
    return [event for event in events if event["type"] in types]


def healthy_gpus(case: Case, events: list[Event]) -> dict[int, str]:
    """Addresses by number. A fault of the whole node leaves none; no fault at all, every one."""
    if case.gpu is None and case.finding:
        return {}
    guilty = [case.gpu, *case.also_guilty] if case.finding else []
    gpus = [gpu for node in of_type(events, "node") for gpu in node["gpus"]]
    return {gpu["index"]: gpu["pci"] for gpu in gpus if gpu["index"] not in guilty}


def false_blame(case: Case, events: list[Event], findings: list[Event]) -> list[str]:
    healthy = healthy_gpus(case, events)
    blame = [
        f"{finding['kind']} at {finding['pci']}: {finding['message']}"
        for finding in findings
        if finding["pci"] in healthy.values() or not case.finding
    ]
    return blame + [
        f"{result['check']} on GPU {result['gpu']} is {result['status']}: {result['message']}"
        for result in of_type(events, "result", "overturned")
        if result["gpu"] in healthy and result["status"] not in ("pass", "skip")
    ]


def is_expected(case: Case, finding: Event, healthy: dict[int, str]) -> bool:
    placed = case.gpu is None or finding["pci"] not in (None, *healthy.values())
    return (
        placed
        and finding["kind"] in (case.finding, case.or_finding)
        and (finding["severity"] == "fail") == (case.verdict == "fail")
        and case.says.format(**case.keys) in finding["message"]
    )


def own_judgements(events: list[Event], findings: list[Event], *statuses: str) -> set[str]:
    """A check's own findings have it as their source; the supervisor's have none."""
    spoke = {
        finding["source"]["check"]
        for finding in findings
        if finding["source"] and finding["kind"] not in ACCIDENTS
    }
    results = of_type(events, "result", "overturned")
    return spoke & {result["check"] for result in results if result["status"] in statuses}


def judge(case: Case, events: list[Event], status: int) -> Judgement:
    findings = [found for found in of_type(events, "finding") if found["severity"] != "info"]
    kinds = sorted({finding["kind"] for finding in findings})
    healthy = healthy_gpus(case, events)
    times = [finding["time"] for finding in findings if is_expected(case, finding, healthy)]
    miss = ""
    if case.finding and not times:
        wanted = " ".join(filter(None, [case.finding, case.says.format(**case.keys)]))
        miss = f"no '{wanted}' that {case.verdict}s; found: {', '.join(kinds) or 'nothing'}"
    elif status != EXIT_STATUS[case.verdict]:
        miss = f"exit status {status}, not {EXIT_STATUS[case.verdict]}; found: {', '.join(kinds)}"
    tripped = own_judgements(events, findings, "fail", "warn")
    troubled = {
        result["check"]
        for result in of_type(events, "result", "overturned")
        if result["status"] in ("fail", "warn", "hang", "crash")
    }
    return Judgement(
        miss,
        false_blame(case, events, findings),
        min(times, default=None),
        sorted(tripped),
        sorted(troubled - tripped),
        kinds,
        sorted(own_judgements(events, findings, "blocked")),
    )
