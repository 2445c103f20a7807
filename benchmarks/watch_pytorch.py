#!/usr/bin/env python3
"""Watches a PyTorch training loop on a real GPU: healthy, starved, and for what watching costs.

Usage: benchmarks/watch_pytorch.py GPUQUAL FOLDER
It takes under 150 s. FOLDER gets summary.txt, and watches.tar.gz with every watch's journal and
reports. The exit status is 1 if a step failed or gave what it should not.
"""

import json
import os
import resource
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

BUDGET_SECONDS = 140
COST_WINDOW_SECONDS = 5
COST_PAIRS = 6


def train(seconds: float, loader_sleep: float, wait_seconds: float, step_file: str) -> None:
    """Trains a small transformer on made-up tokens, and notes when each step ends."""
    import torch

    vocabulary, width = 8192, 1024
    layer = torch.nn.TransformerEncoderLayer(width, 16, 4 * width, batch_first=True)
    model = torch.nn.Sequential(
        torch.nn.Embedding(vocabulary, width),
        torch.nn.TransformerEncoder(layer, 6, enable_nested_tensor=False),
        torch.nn.Linear(width, vocabulary),
    ).cuda()
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    end = None
    with open(step_file, "w", buffering=1) as steps:
        step = 0
        while end is None or time.monotonic() < end:
            time.sleep(loader_sleep)
            tokens = torch.randint(vocabulary, (32, 512)).cuda()
            with torch.autocast("cuda", dtype=torch.bfloat16):
                logits = model(tokens)
                loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), tokens.flatten())
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            value = loss.item()
            steps.write(f"{time.monotonic()}\n")
            end = end or time.monotonic() + seconds
            step += 1
            if step % 100 == 1:
                print(f"step {step}, loss {value:.3f}", flush=True)
    if wait_seconds:
        # One kernel that only counts clock cycles, at about 2 GHz, and then ends.
        torch.cuda._sleep(int(wait_seconds * 2e9))
        torch.cuda.synchronize()


def stop(process: "subprocess.Popen[str]") -> None:
    """Ends a process that this script started. A watch then ends its own command."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        if process.poll() is None:
            process.send_signal(number)
        try:
            process.wait(3)
        except subprocess.TimeoutExpired:
            continue


def steps_per_second(ends: list[float], begin: float, end: float) -> float:
    inside = [moment for moment in ends if begin <= moment <= end]
    return (len(inside) - 1) / (inside[-1] - inside[0])


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Session:
    def __init__(self, gpuqual: str, folder: Path, work: Path) -> None:
        self.gpuqual = gpuqual
        self.folder = folder
        self.work = work
        self.deadline = time.monotonic() + BUDGET_SECONDS

    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    def say(self, text: str) -> None:
        print(text, flush=True)
        with open(self.folder / "summary.txt", "a") as summary:
            summary.write(text + "\n")

    def trainer(self, name: str, seconds: float, sleep: float = 0, wait: float = 0) -> list[str]:
        settings = [str(seconds), str(sleep), str(wait), str(self.work / f"{name}.steps")]
        return [sys.executable, os.path.abspath(__file__), "--train", *settings]

    def run(self, name: str, arguments: list[str], patience: float) -> tuple[int, str]:
        log = self.work / f"{name}.log"
        with open(log, "w") as output:
            process = subprocess.Popen(
                [self.gpuqual, *arguments], stdout=output, stderr=subprocess.STDOUT, text=True
            )
        try:
            process.wait(max(1, min(patience, self.seconds_left())))
        except subprocess.TimeoutExpired:
            self.say(f"{name}: out of time")
            stop(process)
        return process.returncode, log.read_text(errors="replace")

    def watch(self, name: str, arguments: list[str], patience: float) -> tuple[int, list[str], str]:
        out = self.work / name
        code, text = self.run(name, ["watch", "--out", str(out), *arguments], patience)
        if not (out / "report.json").exists():
            return code, ["no report"], text
        findings = json.loads((out / "report.json").read_text())["findings"]
        return code, [each["kind"] for each in findings if each["severity"] != "info"], text

    def expect(self, name: str, command: list[str], wanted: list[str], patience: float) -> bool:
        code, kinds, text = self.watch(name, ["--", *command], patience)
        self.say(f"{text[-2500:]}\n{name}: exit {code}, findings {kinds}, wanted {wanted}")
        return kinds == wanted and code == (1 if wanted else 0)

    def healthy(self) -> bool:
        return self.expect("healthy", self.trainer("healthy", 10), [], 60)

    def starved(self) -> bool:
        return self.expect("starved", self.trainer("starved", 12, sleep=0.4), ["starved-gpu"], 35)

    def long_kernel(self) -> bool:
        return self.expect("long-kernel", self.trainer("long-kernel", 2, wait=13), [], 35)

    def cost(self) -> bool:
        """One loop runs throughout, so that start-up and heat are the same for both sides."""
        step_file = self.work / "cost.steps"
        job = subprocess.Popen(
            self.trainer("cost", self.seconds_left()), stdout=subprocess.DEVNULL, text=True
        )
        windows: list[tuple[bool, float, float]] = []
        codes = []
        try:
            while not (step_file.exists() and step_file.read_text().count("\n") > 50):
                if job.poll() is not None or self.seconds_left() < 15:
                    raise RuntimeError("the loop did not start")
                time.sleep(0.1)
            self.say(self.run("info", ["info"], 10)[1])
            cpu_before = children_cpu_seconds()
            for pair in range(COST_PAIRS):
                if self.seconds_left() < 2 * COST_WINDOW_SECONDS + 3:
                    break
                for is_watched in (pair % 2 == 0, pair % 2 == 1):
                    began = time.monotonic()
                    if is_watched:
                        options = ["--pid", str(job.pid), "--duration", f"{COST_WINDOW_SECONDS}s"]
                        codes.append(self.watch(f"cost-{pair}", options, 15)[0])
                    else:
                        time.sleep(COST_WINDOW_SECONDS - 1)
                    windows.append((is_watched, began, time.monotonic()))
            cpu = children_cpu_seconds() - cpu_before
        finally:
            stop(job)
        ends = [float(line) for line in step_file.read_text().split()]
        rates = {
            side: [steps_per_second(ends, a, b) for watched, a, b in windows if watched == side]
            for side in (False, True)
        }
        for side, label in ((False, "alone"), (True, "watched")):
            self.say(f"steps a second, {label}: " + " ".join(f"{rate:.3f}" for rate in rates[side]))
        costs = [100 * (1 - on / off) for off, on in zip(rates[False], rates[True], strict=True)]
        error = statistics.stdev(costs) / len(costs) ** 0.5 if len(costs) > 1 else float("nan")
        self.say(
            f"cost: {statistics.mean(costs):.2f}% of the loop's speed, standard error {error:.2f}, "
            f"from {len(costs)} pairs; each watch used {cpu / len(costs):.2f} CPU-seconds with its "
            f"start and its reports; exit codes {codes}"
        )
        return statistics.mean(costs) < 1 and not any(codes)

    def attempt(self, step: Callable[[], bool], least_seconds: float) -> bool:
        self.say(f"\n== {step.__name__}, with {self.seconds_left():.0f} s left")
        if self.seconds_left() < least_seconds:
            self.say(f"{step.__name__}: NOT RUN, for lack of time")
            return False
        try:
            is_right = step()
        except Exception as error:  # the later steps are still worth their time
            self.say(f"{type(error).__name__}: {error}")
            is_right = False
        self.say(f"{step.__name__}: {'as expected' if is_right else 'NOT AS EXPECTED'}")
        shutil.make_archive(str(self.folder / "watches"), "gztar", self.work)
        return is_right


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--train"]:
        train(float(arguments[1]), float(arguments[2]), float(arguments[3]), arguments[4])
        return 0
    if len(arguments) != 2:
        print(__doc__, file=sys.stderr)
        return 2
    folder = Path(arguments[1]).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        session = Session(arguments[0], folder, Path(work))
        steps = [
            (session.healthy, 15),
            (session.starved, 20),
            (session.cost, 25),
            (session.long_kernel, 22),
        ]
        outcomes = [session.attempt(step, least_seconds) for step, least_seconds in steps]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
