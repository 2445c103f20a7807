#!/usr/bin/env python3
"""Compiles every source file and header alone, which the unity build does not.

Usage: tools/compile_alone.py BUILD [PATH...]   (BUILD: configured with the preset `test`)
"""

import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMPILER = "clang++-15"

# Most of the time goes on these. A file gets the first set that it includes in full, precompiled,
# so it is shown nothing that it would not see anyway.
HEAVY_HEADERS = [
    ["fixtures/check/check.hpp", "gpuqual/buffer.hpp"],
    ["fixtures/check/check.hpp"],
    ["gmock/gmock.h", "tests/support/program.hpp"],
    ["gmock/gmock.h", "core/model/result.hpp"],
    ["gmock/gmock.h"],
    ["gtest/gtest.h"],
    ["runner/command_line/command.hpp"],
    ["monitor/client/monitor_link.hpp"],
    ["core/base/json.hpp"],
    ["core/judge/run.hpp"],
    ["core/model/result.hpp", "filesystem"],
    ["core/model/result.hpp"],
    ["filesystem", "functional"],
    ["filesystem"],
]


@functools.cache
def includes_of(name: str) -> frozenset[str]:
    """The file, and all that it includes by way of the project's own headers."""
    found = {name}
    if (ROOT / name).is_file():
        for header in re.findall(r'^#include [<"](.*?)[>"]', (ROOT / name).read_text(), re.M):
            found |= includes_of(header)
    return frozenset(found)


def leads_a_source(name: str) -> bool:
    """Whether this header is the first thing in its own source file, which then tries it."""
    source = (ROOT / name).with_suffix(".cpp")
    if not name.endswith(".hpp") or not source.is_file():
        return False
    return re.findall(r"^#include (\S+)", source.read_text(), re.M)[:1] == [f'"{name}"']


def flags_of(build: Path) -> list[str]:
    """The include folders and definitions of all targets together."""
    flags: dict[str, None] = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
        flags |= dict.fromkeys(w for w in words if w.startswith(("-I", "-isystem", "-D")))
    return ["-std=c++20", "-w", *flags]


def errors_of(command: list[str]) -> str:
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    return "" if done.returncode == 0 else done.stderr or f"{command[-1]} failed"


def main(build: Path, paths: list[str], scratch: Path) -> int:
    compile_ = [COMPILER, *flags_of(build)]
    cache = (build / "CMakeCache.txt").read_text()
    rocm = re.findall(r"^ROCM_PATH:PATH=(.*)$", cache, re.M)[0]
    hip = ["-x", "hip", "--cuda-host-only", "-nogpulib", f"--rocm-path={rocm}"]

    def precompile(number: int) -> str:
        header = scratch / f"{number}.hpp"
        header.write_text("".join(f'#include "{name}"\n' for name in HEAVY_HEADERS[number]))
        return errors_of([*compile_, "-fpch-instantiate-templates", str(header)])

    def check(name: str) -> str:
        seen = includes_of(name)
        options = ["-x", "c++"]
        is_kernel_header = name.startswith("kernels/") and name.endswith(".hpp")
        if name.endswith(".hip") or (is_kernel_header and "kernels/device.hpp" in seen):
            options = [*hip, "--hip-version=5.2.0"]
        elif sets := [n for n, heavy in enumerate(HEAVY_HEADERS) if seen - {name} >= set(heavy)]:
            options += ["-include-pch", f"{scratch}/{sets[0]}.hpp.gch"]
        return errors_of([*compile_, *options, "-fsyntax-only", name])

    listed = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *paths]
    names = [
        name
        for name in subprocess.check_output(listed, cwd=ROOT, text=True).splitlines()
        # A file for NVIDIA needs NVML's header, which only that build has.
        if name.endswith((".cpp", ".hpp", ".hip")) and "/nvidia/" not in name
        if not leads_a_source(name)
    ]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        errors = list(filter(None, pool.map(precompile, range(len(HEAVY_HEADERS)))))
        errors = errors or list(filter(None, pool.map(check, names)))
    print(*errors, f"{len(names)} files, {len(errors)} with errors", sep="\n")
    return 1 if errors or not names else 0


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:], Path(folder)))
