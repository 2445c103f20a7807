"""Writes the journal of a soak with the size and shape of a day on 8 GPUs, for soak-memory.

Usage: long_soak.py FOLDER [ROUNDS]. A round has 2400 results, each with a figure and samples.
"""

import json
import sys
from pathlib import Path

from made_up_runs import GPUS, SENSORS, Event, gpu, result

CHECKS = 150
SECONDS_PER_CHECK = 1.125


def main(folder: Path, rounds: int) -> None:
    folder.mkdir(parents=True)
    time = 0.0
    with (folder / "events.jsonl").open("w", encoding="utf-8") as journal:

        def write(event: Event) -> None:
            journal.write(json.dumps(event | {"time": time}, separators=(",", ":")) + "\n")

        start = {"host": "made-up", "level": "soak", "started": "2026-01-01T00:00:00Z"}
        write({"type": "run_started", "schema": 1, "virtual_node": "8xmi300x", **start})
        write({"type": "node", "gpus": [gpu(index) for index in range(GPUS)]})
        cases: list[Event] = [
            {"check": f"Suite.Check{check}", "gpu": index, "xnack": mode}
            for mode in ("off", "on")
            for check in range(CHECKS)
            for index in range(GPUS)
        ]
        for seed in range(rounds):
            write({"type": "plan", "seed": seed, "cases": cases})
            for case in cases:
                write({"type": "check_started", **case})
                time += SECONDS_PER_CHECK / GPUS
                sensors = dict.fromkeys(SENSORS, 100.0 + seed)
                write({"type": "sample", "gpu": case["gpu"], "sensors": sensors})
                write(result(case, 1.0, True))
        write({"type": "run_finished"})


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 256)
