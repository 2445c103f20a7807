#!/usr/bin/env python3
"""Runs every fault of the virtual node against the checks, and writes docs/detection.md.

Exits 1 if a fault is missed, a healthy GPU is blamed or no fault of a check's own subject trips
it; 2 on bad input. The cases are in tools/detection/cases.toml.
"""

import argparse
import fnmatch
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from detection import page
from detection.build import Build, read_build
from detection.cases import Case, Sweep, read_table
from detection.trials import Bench, SweepResult, Trial

ROOT = Path(__file__).resolve().parent.parent


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--build", type=Path, default=ROOT / "build", help="the build to test")
    add("--results", type=Path, default=ROOT / "build/detection", help="where runs are kept")
    add("--keep", action="store_true", help="also reuse runs of earlier builds")
    add("--page", type=Path, default=ROOT / "docs/detection.md", help="the page to update")
    add("--only", metavar="GLOB", help="only cases whose title matches, such as 'bad-*'")
    add("--unsettled", action="store_true", help="only cases that the page has no right result for")
    add("--update-page", action="store_true", help="also after a run of only some cases")
    add("--no-sweeps", action="store_true", help="only the fixed cases")
    add("--budget", type=positive, metavar="SECONDS", help="stop then; fixed cases come first")
    add("--seed", type=int, default=1, help="of the places to which faults are moved")
    add("--places", type=positive, default=2, help="for each fault and strength")
    add("--jobs", type=positive, default=len(os.sched_getaffinity(0)), help="runs at once")
    add("--cached", action="store_true", help="run nothing: write the page from the kept runs")
    add("--check-page", action="store_true", help="run nothing: are all faults and checks shown?")
    options = parser.parse_args()
    if options.budget and options.update_page:
        parser.error("a run with --budget shortens its cases, so it cannot update the page")
    return options


def problems_of(trial: Trial, promised: bool = True) -> list[str]:
    judged = trial.judgement
    problems = [f"a healthy GPU is blamed: {blame}" for blame in judged.false_blame[:3]]
    if judged.miss and promised:
        problems.append(f"missed: {judged.miss}")
    return [f"{trial.case.title}: {problem}\n    see {trial.folder}" for problem in problems]


def run_case(bench: Bench, case: Case) -> Trial | None:
    trial = bench.trial(case)
    if trial:
        outcome = "WRONG" if problems_of(trial) else "right"
        print(f"{outcome}  {case.title}: {', '.join(trial.judgement.kinds)}", flush=True)
    return trial


def run_all(
    bench: Bench, cases: list[Case], sweeps: list[Sweep], options: argparse.Namespace
) -> tuple[list[Trial | None], list[SweepResult]]:
    with ThreadPoolExecutor(options.jobs) as pool:
        try:
            fixed = [pool.submit(run_case, bench, case) for case in cases]
            moved = [pool.submit(bench.sweep, s, options.seed, options.places) for s in sweeps]
            return [job.result() for job in fixed], [job.result() for job in moved]
        except BaseException:
            bench.deadline = 0  # nothing more starts, and what is cut short is not kept
            raise


def choose(
    cases: list[Case], sweeps: list[Sweep], text: str, options: argparse.Namespace
) -> tuple[list[Case], list[Sweep]]:
    glob = options.only or "*"
    cases = [case for case in cases if fnmatch.fnmatchcase(case.title, glob)]
    sweeps = [
        s for s in sweeps if fnmatch.fnmatchcase(s.case.title, glob) and not options.no_sweeps
    ]
    if not cases and not sweeps:
        raise ValueError(f"no case matches '{glob}'")
    if options.unsettled:
        cases = [case for case in cases if not page.is_settled(page.kept_fault_row(text, case))]
        sweeps = [s for s in sweeps if not page.is_settled(page.kept_sweep_row(text, s))]
    return [case.shortened() if options.budget else case for case in cases], sweeps


def unshown_checks(text: str) -> list[str]:
    return [f"no fault of its own subject trips {check}" for check in page.not_shown(text)]


def run_matrix(
    build: Build, cases: list[Case], sweeps: list[Sweep], options: argparse.Namespace
) -> list[str]:
    bench = Bench(build, options.results.resolve(), options.keep)
    if options.cached:
        bench.deadline = 0
    if options.budget:
        bench.deadline = time.monotonic() + options.budget
    text = options.page.read_text(encoding="utf-8")
    chosen_cases, chosen_sweeps = choose(cases, sweeps, text, options)
    if not chosen_cases and not chosen_sweeps:
        return unshown_checks(text)
    outcomes, swept = run_all(bench, chosen_cases, chosen_sweeps, options)

    fixed = [trial for trial in outcomes if trial]
    problems = [problem for trial in fixed for problem in problems_of(trial)]
    moved = []
    for result in swept:
        for value, trials in result.trials.items():
            moved += trials
            problems += [p for t in trials for p in problems_of(t, result.sweep.is_promised(value))]
    print(f"{len(fixed)} of {len(chosen_cases)} fixed cases have run, and {len(moved)} moved ones")
    if not fixed and not moved:
        return ["nothing has run"]
    is_partial = options.only or options.unsettled or options.no_sweeps
    if options.budget or (is_partial and not options.update_page):
        return problems

    faults, strengths = page.fault_tables(text, cases, fixed), page.sweep_table(text, sweeps, swept)
    places = f"--seed {options.seed} --places {options.places}"
    tables = {
        "conditions": page.conditions(f"{faults}\n{strengths}", fixed, swept, places),
        "faults": faults,
        "strengths": strengths,
        "checks": page.check_table(text, build, cases, fixed),
    }
    text = page.fill(text, tables)
    options.page.write_text(text, encoding="utf-8")
    return problems + unshown_checks(text)


def main() -> int:
    options = parse_arguments()
    try:
        build = read_build(options.build)
        cases, sweeps = read_table()
        listed = {case.fault_name for case in cases}
        problems = [f"cases.toml has no case for {f}" for f in build.faults if f not in listed]
        if options.check_page:
            text = options.page.read_text(encoding="utf-8")
            problems += [f"{options.page} has no row for {n}" for n in page.omissions(text, build)]
            problems += unshown_checks(text)
        else:
            problems += run_matrix(build, cases, sweeps, options)
    except (OSError, ValueError, TypeError, subprocess.CalledProcessError) as error:
        print(f"detection_matrix: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    print("\n".join(problems) or "nothing is wrong")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
