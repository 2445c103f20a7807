"""From the events of one run to what it caught, and what it got wrong."""

from dataclasses import dataclass
from typing import Any

from .cases import Case, Harm

Event = dict[str, Any]

# The worst verdict comes first.
EXIT_STATUS = {"fail": 1, "blocked": 3, "warn": 0, "pass": 0}
STEP_FAILED = 125  # as sequence.sh exits
# Any check gives these when the runtime fails under it. They show nothing of its own judgement.
ACCIDENTS = {"runtime-error"}


@dataclass(frozen=True)
class Judgement:
    miss: str  # why the fault does not count as caught; empty if it does
    false_blame: list[str]
    seconds: float | None  # into the run, when all that is expected has been found
    tripped: list[str]  # checks that failed or warned by their own judgement
    stopped: list[str]  # checks that hung, crashed or were overruled by the supervisor
    kinds: list[str]  # of all findings
    blocked: list[str]  # checks that gave a finding and no verdict


def of_type(events: list[Event], *types: str) -> list[Event]:
    return [event for event in events if event["type"] in types]


def addresses(events: list[Event]) -> dict[int, str]:
    return {gpu["index"]: gpu["pci"] for node in of_type(events, "node") for gpu in node["gpus"]}


def healthy_gpus(case: Case, events: list[Event]) -> dict[int, str]:
    """Addresses by number. A fault of the whole node leaves none; no fault at all, every one."""
    if case.gpu is None and case.finding:
        return {}
    return {gpu: pci for gpu, pci in addresses(events).items() if gpu not in case.guilty}


def is_placed(harm: Harm, finding: Event, events: list[Event]) -> bool:
    """A GPU that is gone is in no list, so any address but those of the others counts."""
    own = [harm.gpu, *harm.also_guilty]
    others = [pci for gpu, pci in addresses(events).items() if gpu not in own]
    return harm.gpu is None or finding["pci"] not in (None, *others)


def is_misplaced(case: Case, finding: Event, events: list[Event]) -> bool:
    """Among several faulty GPUs, one may be blamed for what is wrong with another."""
    causes = [harm for harm in case.harms if harm.finding == finding["kind"]]
    placed = any(is_placed(harm, finding, events) for harm in causes)
    return bool(causes) and finding["pci"] is not None and not placed


def false_blame(case: Case, events: list[Event], findings: list[Event]) -> list[str]:
    healthy = healthy_gpus(case, events)
    blame = [
        f"{finding['kind']} at {finding['pci']}: {finding['message']}"
        for finding in findings
        if finding["pci"] in healthy.values()
        or not case.finding
        or is_misplaced(case, finding, events)
    ]
    blameless = ["pass", "skip", *(["blocked"] if case.siblings_blocked else [])]
    return blame + [
        f"{result['check']} on GPU {result['gpu']} is {result['status']}: {result['message']}"
        for result in of_type(events, "result", "overturned")
        if result["gpu"] in healthy and result["status"] not in blameless
    ]


def time_of_catch(harm: Harm, events: list[Event], findings: list[Event]) -> float | None:
    times: list[float] = [
        finding["time"]
        for finding in findings
        if is_placed(harm, finding, events)
        and finding["kind"] in (harm.finding, harm.or_finding)
        and (finding["severity"] == "fail") == (harm.verdict == "fail")
        and harm.says in finding["message"]
    ]
    return min(times, default=None)


def expected_status(case: Case) -> int:
    verdicts = {case.verdict, *(harm.verdict for harm in case.together if harm.finding)}
    return next(status for verdict, status in EXIT_STATUS.items() if verdict in verdicts)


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
    found = ", ".join(kinds) or "nothing"
    sought = [harm for harm in case.harms if harm.finding]
    times = [time_of_catch(harm, events, findings) for harm in sought]
    tripped = own_judgements(events, findings, "fail", "warn")
    ran = {result["check"] for result in of_type(events, "result") if result["status"] != "skip"}
    miss = ""
    if status == STEP_FAILED and case.before:
        miss = "a step before the run failed"
    elif None in times:
        harm = sought[times.index(None)]
        wanted = " ".join(filter(None, [harm.finding, harm.says]))
        where = f" on GPU {harm.gpu}" if len(sought) > 1 else ""
        miss = f"no '{wanted}' with the verdict {harm.verdict}{where}; found: {found}"
    elif status != expected_status(case):
        miss = f"exit status {status}, not {expected_status(case)}; found: {found}"
    elif case.all_notice and ran - tripped:
        miss = f"not noticed by {', '.join(sorted(ran - tripped))}"
    troubled = {
        result["check"]
        for result in of_type(events, "result", "overturned")
        if result["status"] in ("fail", "warn", "hang", "crash")
    }
    return Judgement(
        miss,
        false_blame(case, events, findings),
        max((time for time in times if time is not None), default=None),
        sorted(tripped),
        sorted(troubled - tripped),
        kinds,
        sorted(own_judgements(events, findings, "blocked")),
    )
