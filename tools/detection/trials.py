"""Runs cases on the virtual node, and keeps each run in a folder of its own."""

import hashlib
import json
import os
import shlex
import shutil
import subprocess
import time
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path

from .build import Build
from .cases import Case, Sweep
from .judge import Event, Judgement, judge

LONGEST_RUN_SECONDS = 1800
SEQUENCE = Path(__file__).resolve().with_name("sequence.sh")


@dataclass(frozen=True)
class Trial:
    case: Case
    folder: Path
    judgement: Judgement
    build: str
    hip: str
    load: float  # runnable threads for each core, as it ended


@dataclass(frozen=True)
class SweepResult:
    sweep: Sweep
    trials: dict[float, list[Trial]]  # by strength; as a rule, to the first that is missed
    complete: bool

    def caught(self, value: float) -> bool:
        return not any(trial.judgement.miss for trial in self.trials[value])


@dataclass
class Bench:
    build: Build
    results: Path
    keep_older: bool
    deadline: float = float("inf")  # of time.monotonic()
    fingerprint: str = field(init=False)

    def __post_init__(self) -> None:
        self.fingerprint = self.build.fingerprint()

    def can_run(self, case: Case) -> bool:
        return case.target in self.build.targets and case.without_target not in self.build.targets

    def folder_of(self, case: Case) -> Path:
        run = [case.node_arguments(), case.run_arguments(), case.environment, case.wrapper or ""]
        digest = hashlib.sha256(json.dumps([*run, *case.before]).encode()).hexdigest()[:12]
        return self.results / f"{case.fault_name or 'no-fault'}-{digest}"

    def trial(self, case: Case) -> Trial | None:
        """None if it has no run yet, and this build or the time left allows none."""
        folder = self.folder_of(case)
        stamp = folder / "trial.json"
        fresh = stamp.exists() and json.loads(stamp.read_text())["build"] == self.fingerprint
        if not (fresh or (stamp.exists() and self.keep_older)) and self.can_run(case):
            if not self.run(case, folder):
                return None
        if not stamp.exists():
            return None
        facts = json.loads(stamp.read_text())
        events = read_events(folder / "out/events.jsonl")
        versions = (event["versions"] for event in events if event["type"] == "versions")
        hip = next((some["hip"] for some in versions if "hip" in some), "")
        judgement = judge(case, events, facts["status"])
        return Trial(case, folder, judgement, facts["build"], hip, facts["load"])

    def command(self, case: Case, out: Path) -> list[str]:
        program = str(self.build.program)
        run = [program, "run", *case.run_arguments(), "--out", str(out)]
        if not case.wrapper and not case.before:
            return [*run, "--virtual", *case.node_arguments()]
        wrapper = [word.format(build=self.build.folder) for word in case.wrapper]
        if case.before:
            wrapper = ["bash", str(SEQUENCE), *case.before, "--", *wrapper]
        return [program, "virtual", *case.node_arguments(), "--", *wrapper, *run]

    def search_path(self) -> str:
        return f"{self.build.program.parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}"

    def wait_for(self, run: subprocess.Popen[bytes]) -> None:
        began = time.monotonic()
        while run.poll() is None:
            if time.monotonic() > min(self.deadline, began + LONGEST_RUN_SECONDS):
                run.terminate()
                run.wait()
            time.sleep(0.05)

    def run(self, case: Case, folder: Path) -> bool:
        if time.monotonic() > self.deadline:
            return False
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        command = self.command(case, folder / "out")
        added = {k: v.format(build=self.build.folder) for k, v in case.environment.items()}
        with (folder / "output.txt").open("w") as output:
            print(shlex.join([*(f"{k}={v}" for k, v in added.items()), *command]), file=output)
            output.flush()
            # Linux shares the cores between sessions, so a run that spins starves no other.
            run = subprocess.Popen(
                command,
                stdout=output,
                stderr=output,
                cwd=folder,
                env=os.environ | added | {"PATH": self.search_path()},
                start_new_session=True,
            )
            self.wait_for(run)
        if time.monotonic() > self.deadline:
            return False
        load = os.getloadavg()[0] / len(os.sched_getaffinity(0))
        facts = {"build": self.fingerprint, "status": run.returncode, "load": load}
        draft = folder / "trial.new"
        draft.write_text(json.dumps(facts))
        draft.rename(folder / "trial.json")
        return True

    def sweep(self, sweep: Sweep, seed: int, places: int) -> SweepResult:
        trials: dict[float, list[Trial]] = {}
        for value in sweep.values:
            for case in islice(sweep.moved(value, seed), places):
                trial = self.trial(case)
                if trial is None:
                    trials.pop(value, None)
                    return SweepResult(sweep, trials, False)
                trials.setdefault(value, []).append(trial)
            if not sweep.to_the_end and any(trial.judgement.miss for trial in trials[value]):
                break
        return SweepResult(sweep, trials, True)


def read_events(path: Path) -> list[Event]:
    if not path.exists():
        return []
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.endswith("\n")]
