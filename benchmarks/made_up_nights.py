"""Makes the nightly runs of a fleet from a few runs, for benchmarks/history.

Usage: made_up_nights.py healthy|troubled RUN FOLDER SEED
           30 nights of ten hosts from the journal of RUN, with noise. The troubled fleet has a slow
           card that moves, a bad slot, and a card that loses 0.3% a night.
       made_up_nights.py many RUNS FOLDER HOSTS NIGHTS
           Copies of the digests of the runs in RUNS, which are quick to make.
"""

import json
import math
import random
import sys
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

Event = dict[str, Any]

# By a figure's steadiness: the standard deviations between chips and between runs, and the share
# of runs with a dip and its greatest depth. tests/core/judge/made_history.hpp gives the sources.
NOISE = {"steady": (0.01, 0.004, 0.005, 0.1)}
NOISE_OF_OTHERS = (0.02, 0.04, 0.1, 0.3)

SLOW_CARD = "692251001001"
DECLINING_CARD = "692251007000"
BAD_SLOT = (4, 1)
SWAPS = [(15, (1, 1), (2, 0)), (12, BAD_SLOT, (5, 0))]


def relabel(start: Event, node: Event, host: int, night: int, serials: list[str]) -> None:
    began = datetime(2026, 1, 1, 2) + timedelta(days=night, seconds=host)
    start.update(host=f"n{host:02}", started=began.isoformat() + "Z", seed=night)
    for gpu, serial in zip(node["gpus"], serials, strict=True):
        gpu.update(serial=serial, unique_id=f"{int(serial):016x}")


def serial_in(host: int, gpu: int, night: int) -> str:
    place = (host, gpu)
    for since, one, other in SWAPS:
        if night >= since and place in (one, other):
            place = other if place == one else one
    return f"692251{place[0]:03}{place[1]:03}"


def trouble(check: str, serial: str, place: tuple[int, int], night: int) -> float:
    if check.startswith("Transfer.") and place == BAD_SLOT:
        return 0.5
    if check.startswith("Bandwidth."):
        return {SLOW_CARD: 0.91, DECLINING_CARD: 0.997**night}.get(serial, 1.0)
    return 1.0


def add_noise(result: Event, chip: str, speed: float, host_night: float) -> None:
    quality = random.Random(chip + result["check"].split(".")[0]).gauss(0, 1)
    for figure in result["measurements"]:
        ranking = figure.get("ranking")
        if not ranking:
            continue
        chips, runs, dips, depth = NOISE.get(ranking["steadiness"], NOISE_OF_OTHERS)
        factor = speed * math.exp(chips * quality + runs * (random.gauss(0, 1) + host_night / 2))
        if random.random() < dips:
            factor *= 1 - depth * random.random()
        figure["value"] *= factor if ranking["better"] == "higher" else 1 / factor


def write_run(lines: list[str], folder: Path, host: int, night: int, troubled: bool) -> None:
    events: list[Event] = [json.loads(line) for line in lines]
    node = next(event for event in events if event["type"] == "node")
    serials = [serial_in(host, gpu["index"], night) for gpu in node["gpus"]]
    relabel(events[0], node, host, night, serials)
    host_night = random.gauss(0, 1)
    for result in events:
        if result["type"] != "result" or result["gpu"] is None:
            continue
        serial = serials[result["gpu"]]
        speed = trouble(result["check"], serial, (host, result["gpu"]), night) if troubled else 1
        add_noise(result, serial + sys.argv[4], speed, host_night)
    folder.mkdir(parents=True)
    (folder / "events.jsonl").write_text("".join(json.dumps(event) + "\n" for event in events))


def write_fleet(run: Path, folder: Path, troubled: bool) -> None:
    kept = ("run_started", "node", "versions", "result", "finding", "run_finished")
    journal = (run / "events.jsonl").read_text().splitlines()
    lines = [line for line in journal if json.loads(line)["type"] in kept]
    for night in range(30):
        for host in range(10):
            write_run(lines, folder / f"{night:03}" / f"n{host:02}", host, night, troubled)


def write_many(runs: Path, folder: Path, hosts: int, nights: int) -> None:
    originals = []
    for original in sorted(runs.glob("n*")):
        head, checks = (original / "digest.json").read_text().split(',"checks":')
        originals.append((original, json.loads(head + "}"), checks))
    for night in range(nights):
        for host in range(hosts):
            original, digest, checks = random.choice(originals)
            serials = [f"692251{host:03}{gpu:03}" for gpu in range(len(digest["node"]["gpus"]))]
            relabel(digest["start"], digest["node"], host, night, serials)
            run = folder / f"{night:04}" / f"n{host:02}"
            run.mkdir(parents=True)
            (run / "events.jsonl").hardlink_to(original / "events.jsonl")
            (run / "digest.json").write_text(f'{json.dumps(digest)[:-1]},"checks":{checks}')


def main() -> None:
    kind, source, folder = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    random.seed(int(sys.argv[4]))
    if kind == "many":
        write_many(source, folder, int(sys.argv[4]), int(sys.argv[5]))
    else:
        write_fleet(source, folder, troubled=kind == "troubled")


if __name__ == "__main__":
    main()
