"""Writes the tables of docs/detection.md. The prose around them is kept as it is.

A case that has not run this time keeps the row that the page has for it.
"""

import os
import re
import statistics
from collections import defaultdict
from collections.abc import Iterable

from .build import Build
from .cases import LEVELS, Case, Sweep, selects
from .trials import SweepResult, Trial

Row = list[str]

MISSED = "**missed:**"
NOT_RUN = "**not run**"
BLAMED = "**a healthy GPU**"
NOT_SHOWN = "**none**"
SPARED = "no sibling is blamed up to"


def table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in [head, *rows]]
    lines.insert(1, "|---" * len(head) + "|")
    return "\n".join(lines)


def rows_in(text: str) -> list[Row]:
    return [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| ")]


def section(page: str, name: str) -> str:
    return page.partition(f"<!-- {name} -->")[2].partition(f"<!-- end of {name} -->")[0]


def code(words: Iterable[str]) -> str:
    return ", ".join(f"`{word}`" for word in words)


def brief(checks: list[str], most: int = 4) -> str:
    if len(checks) <= most:
        return code(checks)
    return f"{code(checks[: most - 1])} and {len(checks) - most + 1} more"


def numbered(gpus: list[int]) -> str:
    *first, last = map(str, gpus)
    return f"GPU {', '.join(first)} and {last}" if first else f"GPU {last}"


def cause_of(case: Case) -> str:
    text = f"`{case.fault}`" if case.fault else case.cause
    if case.also_on:
        text += f" on {1 + len(case.also_on)} GPUs"
    if case.together:
        text += f" with {code(harm.injected for harm in case.together)}"
    return f"{text}, {case.when}" if case.when else text


def run_of(case: Case) -> str:
    words = [] if case.node == Case.node else [case.node]
    words.append(f"`{case.filter}`" if case.filter else "whole level")
    if case.xnack != Case.xnack:
        words.append(f"XNACK {case.xnack}")
    if case.options:
        words.append(f"`{' '.join(case.options)}`")
    return ", ".join(words)


def place_of(case: Case) -> str:
    if not case.finding:
        return "-"
    return "node" if case.gpu is None else f"{numbered(case.guilty)} only"


def finding_of(case: Case) -> str:
    named = (
        f"`{harm.finding}`" + ("" if harm.verdict == "fail" else f" ({harm.verdict})")
        for harm in case.harms
        if harm.finding
    )
    return ", ".join(dict.fromkeys(named)) or "none"


def fault_row(trial: Trial) -> Row:
    case, judged = trial.case, trial.judgement
    finding = f"{MISSED} {judged.miss}" if judged.miss else finding_of(case)
    place = BLAMED if judged.false_blame else place_of(case)
    by = brief(judged.tripped or judged.blocked)
    if not by and case.finding and not judged.miss:
        by = "the supervisor" + (f", in {brief(judged.stopped, 2)}" if judged.stopped else "")
    seconds = "-" if judged.seconds is None else f"{judged.seconds:.1f}"
    return [cause_of(case), run_of(case), finding, place, by or "-", seconds]


def kept_fault_row(page: str, case: Case) -> Row | None:
    """None if the page has no result for the case as it now stands."""
    level = section(page, "faults").partition(f"### Level {case.level}\n")[2].partition("###")[0]
    for row in rows_in(level):
        if row[:2] != [cause_of(case), run_of(case)]:
            continue
        same_finding = row[2] == finding_of(case) or row[2].startswith(MISSED)
        if same_finding and row[3] in (place_of(case), BLAMED):
            return row
    return None


def is_settled(row: Row | None) -> bool:
    return row is not None and not any(mark in "".join(row) for mark in (MISSED, NOT_RUN, BLAMED))


def trial_of(case: Case, trials: list[Trial]) -> Trial | None:
    return next((trial for trial in trials if trial.case == case), None)


def fault_tables(page: str, cases: list[Case], trials: list[Trial]) -> str:
    def row_of(case: Case) -> Row:
        if trial := trial_of(case, trials):
            return fault_row(trial)
        return kept_fault_row(page, case) or [cause_of(case), run_of(case), NOT_RUN, "-", "-", "-"]

    head = ["Fault", "Run", "Finding", "For", "Caught by", "Seconds"]
    return "\n\n".join(
        f"### Level {level}\n\n{table(head, (row_of(c) for c in cases if c.level == level))}"
        for level in LEVELS
    )


def causes_on_page(page: str) -> dict[str, list[str]]:
    return {
        check: row[2].split(", ")
        for row in rows_in(section(page, "checks"))
        for check in re.findall(r"`([^`]+)`", row[0])
    }


def check_table(page: str, build: Build, cases: list[Case], trials: list[Trial]) -> str:
    earlier = causes_on_page(page)
    causes: dict[str, dict[str, None]] = defaultdict(dict)
    for case in cases:
        cause = case.cause or f"`{case.fault_name}`"
        tripped = []
        if trial := trial_of(case, trials):
            tripped = trial.judgement.tripped
        elif kept_fault_row(page, case):
            tripped = [c for c in earlier if cause in earlier[c] and selects(case.filter or "*", c)]
        for check in filter(case.can_show, tripped):
            causes[check][cause] = None
    # Neighbours in one suite that have the same level and causes share a row.
    rows: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for check, level in sorted(build.check_levels.items()):
        rows[check.partition(".")[0], level, ", ".join(causes[check]) or NOT_SHOWN].append(check)
    lines = ([code(checks), level, by] for (_, level, by), checks in rows.items())
    return table(["Check", "Level", "Fails or warns with"], lines)


def not_shown(page: str) -> list[str]:
    """The checks that no fault of their own subject trips."""
    return [check for check, causes in causes_on_page(page).items() if causes == [NOT_SHOWN]]


def tally(trials: list[Trial]) -> str:
    missed = [trial.judgement for trial in trials if trial.judgement.miss]
    text = f"{len(trials) - len(missed)} of {len(trials)} caught"
    others = sorted({kind for judged in missed for kind in judged.kinds})
    return f"{text}; another verdict or place: {code(others)}" if others else text


def sweep_name(sweep: Sweep) -> Row:
    moved = ", ".join(["GPU", *(f"`{key}`" for key in sweep.vary)])
    return [cause_of(sweep.case), run_of(sweep.case), moved, f"`{sweep.key}`"]


def sweep_row(result: SweepResult) -> Row:
    caught = [value for value in result.trials if result.caught(value)]
    missed = [value for value in result.trials if value not in caught]
    blaming = [v for v, some in result.trials.items() if any(t.judgement.false_blame for t in some)]
    notes = [f"{value} ({tally(result.trials[value])})" for value in missed[:1]]
    if any(map(result.sweep.is_promised, missed)):
        notes[0] = f"{MISSED} {notes[0]}"
    if blaming:
        notes.append(f"{BLAMED} is blamed at {', '.join(map(str, blaming))}")
    if not result.complete:
        notes.append(f"{NOT_RUN} any further")
    elif result.sweep.to_the_end and not blaming:
        notes.append(f"{SPARED} {result.sweep.values[-1]}")
    return [*sweep_name(result.sweep), ", ".join(map(str, caught)) or "-", "; ".join(notes) or "-"]


def kept_sweep_row(page: str, sweep: Sweep) -> Row | None:
    """None if the page has no result for the sweep as it now stands."""
    for row in rows_in(section(page, "strengths")):
        if row[:4] != sweep_name(sweep):
            continue
        keeps_promise = str(sweep.promised) in row[4].split(", ")
        went_as_far = not sweep.to_the_end or f"{SPARED} {sweep.values[-1]}" in row[5]
        if not is_settled(row) or (keeps_promise and went_as_far):
            return row
    return None


def sweep_table(page: str, sweeps: list[Sweep], results: list[SweepResult]) -> str:
    def row_of(sweep: Sweep) -> Row:
        result = next((some for some in results if some.sweep == sweep and some.trials), None)
        if result:
            return sweep_row(result)
        return kept_sweep_row(page, sweep) or [*sweep_name(sweep), "-", NOT_RUN]

    head = ["Fault", "Run", "Moved", "Key", "Caught everywhere at", "First missed at"]
    return table(head, map(row_of, sweeps))


def conditions(tables: str, fixed: list[Trial], swept: list[SweepResult], places: str) -> str:
    """`tables` are those of faults and of strengths, and `places` the options that moved faults."""
    rows = ["".join(row) for row in rows_in(tables) if row[0] != "Fault"]
    missed, not_run, blamed = (sum(m in row for row in rows) for m in (MISSED, NOT_RUN, BLAMED))
    moved = [trial for result in swept for some in result.trials.values() for trial in some]
    every = fixed + moved
    releases = sorted(
        {f"{int(t.hip) // 10**7}.{int(t.hip) // 10**5 % 100}" for t in every if t.hip}
    )
    renewed = len(fixed) + sum(bool(result.trials) for result in swept)
    load = statistics.median(trial.load for trial in every)
    cores = len(os.sched_getaffinity(0))
    return table(
        ["", "These tables"],
        [
            ["Rows", str(len(rows))],
            ["Rows not run", str(not_run)],
            ["Rows with a miss", str(missed)],
            ["Rows that blame a healthy GPU", str(blamed)],
            ["Rows kept from earlier updates", str(max(len(rows) - renewed - not_run, 0))],
            ["Rows from the latest update", str(renewed)],
            ["Its runs", f"{len(fixed)} fixed, and {len(moved)} with `{places}`"],
            ["Its HIP", " and ".join(releases) or "none"],
            ["Its builds of gpuqual", str(len({trial.build for trial in every}))],
            ["Its host", f"{cores} cores, with a median of {load:.1f} runnable threads for each"],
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
