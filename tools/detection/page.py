"""Writes the tables of docs/detection.md. The prose around them is kept as it is."""

import os
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable

from .build import Build
from .cases import LEVELS, Case
from .trials import SweepResult, Trial


def table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [head, *rows]]
    lines.insert(1, "|---" * len(head) + "|")
    return "\n".join(lines)


def code(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def brief(checks: list[str], most: int = 4) -> str:
    if len(checks) <= most:
        return code(checks)
    return f"{code(checks[: most - 1])} and {len(checks) - most + 1} more"


def cause_of(case: Case) -> str:
    return f"`{case.fault}`" if case.fault else case.cause


def run_of(case: Case) -> str:
    words = [] if case.node == Case.node else [case.node]
    words.append(f"`{case.filter}`" if case.filter else "whole level")
    if case.xnack != Case.xnack:
        words.append(f"XNACK {case.xnack}")
    if case.options:
        words.append(f"`{' '.join(case.options)}`")
    return ", ".join(words)


def place_of(trial: Trial) -> str:
    case = trial.case
    if trial.judgement.false_blame:
        return "**a healthy GPU**"
    if not case.finding:
        return "-"
    if case.gpu is None:
        return "node"
    guilty = sorted([case.gpu, *case.also_guilty])
    return f"GPU {' and '.join(map(str, guilty))} only"


def fault_row(trial: Trial) -> list[str]:
    case, judged = trial.case, trial.judgement
    finding = f"`{case.finding}`" if case.finding else "none"
    if case.verdict not in ("fail", "pass"):
        finding += f" ({case.verdict})"
    if judged.miss:
        finding = f"**missed:** {judged.miss}"
    by = brief(judged.tripped or judged.blocked)
    if not by and case.finding:
        by = "the supervisor" + (f", in {brief(judged.stopped, 2)}" if judged.stopped else "")
    seconds = "-" if judged.seconds is None else f"{judged.seconds:.1f}"
    return [cause_of(case), run_of(case), finding, place_of(trial), by or "-", seconds]


def fault_tables(trials: list[Trial], not_run: list[Case]) -> str:
    head = ["Fault", "Run", "Finding", "For", "Caught by", "Seconds"]
    parts = []
    for level in LEVELS:
        rows = [fault_row(trial) for trial in trials if trial.case.level == level]
        rows += [
            [cause_of(case), run_of(case), "**not run**", "-", "-", "-"]
            for case in not_run
            if case.level == level
        ]
        parts.append(f"### Level {level}\n\n{table(head, rows)}")
    return "\n\n".join(parts)


def check_table(build: Build, trials: list[Trial]) -> str:
    causes: dict[str, dict[str, None]] = defaultdict(dict)
    for trial in trials:
        for check in trial.judgement.tripped:
            causes[check][trial.case.cause or f"`{trial.case.fault_name}`"] = None
    # Neighbours in one suite that have the same level and causes share a row.
    rows: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for check, level in sorted(build.check_levels.items()):
        rows[check.partition(".")[0], level, ", ".join(causes[check]) or "**none**"].append(check)
    lines = ([code(checks), level, by] for (_, level, by), checks in rows.items())
    return table(["Check", "Level", "Fails or warns with"], lines)


def tally(trials: list[Trial]) -> str:
    missed = [trial.judgement for trial in trials if trial.judgement.miss]
    text = f"{len(trials) - len(missed)} of {len(trials)} caught"
    others = sorted({kind for judged in missed for kind in judged.kinds})
    return f"{text}; another verdict or place: {code(others)}" if others else text


def sweep_row(result: SweepResult) -> list[str]:
    sweep = result.sweep
    caught = [value for value in result.trials if result.caught(value)]
    missed = [
        f"{value} ({tally(trials)})"
        for value, trials in result.trials.items()
        if value not in caught
    ]
    return [
        cause_of(sweep.case),
        run_of(sweep.case),
        ", ".join(["GPU", *(f"`{key}`" for key in sweep.vary)]),
        f"`{sweep.key}`",
        ", ".join(map(str, caught)) or "-",
        missed[0] if missed else "-" if result.complete else "**not run** any further",
    ]


def sweep_table(results: list[SweepResult]) -> str:
    head = ["Fault", "Run", "Moved", "Key", "Caught everywhere at", "First missed at"]
    return table(head, map(sweep_row, results))


def conditions(fixed: list[Trial], moved: list[Trial], not_run: int, seed: int, places: int) -> str:
    every = fixed + moved
    releases = sorted(
        {f"{int(t.hip) // 10**7}.{int(t.hip) // 10**5 % 100}" for t in every if t.hip}
    )
    loads = [trial.load for trial in fixed]
    return table(
        ["", "These tables"],
        [
            [
                "Runs",
                f"{len(fixed)} fixed, and {len(moved)} with `--seed {seed} --places {places}`",
            ],
            ["Fixed cases not run", str(not_run)],
            ["Fixed cases missed", str(sum(bool(trial.judgement.miss) for trial in fixed))],
            [
                "Runs that blame a healthy GPU",
                str(sum(bool(t.judgement.false_blame) for t in every)),
            ],
            ["HIP", " and ".join(releases)],
            ["Builds of gpuqual", str(len({trial.build for trial in every}))],
            [
                "Host",
                f"{len(os.sched_getaffinity(0))} cores, with a median of "
                f"{statistics.median(loads):.1f} runnable threads for each",
            ],
        ],
    )


def fill(page: str, tables: dict[str, str]) -> str:
    for name, text in tables.items():
        begin, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
        before, _, rest = page.partition(begin)
        if end not in rest:
            raise ValueError(f"the page lacks the marks {begin.strip()} and {end}")
        page = f"{before}{begin}{text}\n{rest[rest.index(end) :]}"
    return page


def omissions(page: str, build: Build) -> list[str]:
    """The checks and faults of the build that have no row."""
    first_cells = "".join(re.findall(r"^\| ([^|]*)\|", page, re.M))
    named = set(re.findall(r"`([\w.-]+)[:`]", first_cells))
    return [name for name in [*build.check_levels, *build.faults] if name not in named]
