"""Reads cases.toml: what is injected, what is run, and what must be found."""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

LEVELS = ["health", "quick", "standard"]
TABLE = Path(__file__).with_name("cases.toml")


@dataclass(frozen=True)
class Case:
    """One run. The comment at the head of cases.toml explains the fields."""

    level: str
    finding: str = ""
    or_finding: str = ""
    verdict: str = "fail"
    fault: str = ""
    cause: str = ""
    gpu: int | None = 1
    also_guilty: list[int] = field(default_factory=list)
    says: str = ""
    node: str = "2xmi210"
    target: str = "gfx90a"
    without_target: str = ""
    filter: str = ""
    short_filter: str = ""
    xnack: str = "on"
    options: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    wrapper: list[str] = field(default_factory=list)
    seed: int = 1

    @property
    def fault_name(self) -> str:
        return self.fault.partition(":")[0]

    @property
    def keys(self) -> dict[str, str]:
        pairs = (pair.partition("=") for pair in self.fault.partition(":")[2].split(","))
        return {key: value for key, _, value in pairs if key}

    def with_keys(self, keys: dict[str, Any]) -> "Case":
        text = ",".join(f"{key}={value}" for key, value in (self.keys | keys).items())
        return replace(self, fault=f"{self.fault_name}:{text}" if text else self.fault_name)

    def shortened(self) -> "Case":
        return replace(self, filter=self.short_filter or self.filter)

    @property
    def title(self) -> str:
        return f"{self.fault or self.cause} on {self.node}, {self.filter or self.level}"

    def node_arguments(self) -> list[str]:
        if not self.fault:
            return [self.node]
        placed = self if self.gpu is None else self.with_keys({"gpu": self.gpu})
        return [self.node, "--inject", placed.fault]

    def run_arguments(self) -> list[str]:
        selection = ["--filter", self.filter] if self.filter else []
        modes = ["--xnack", self.xnack, "--seed", str(self.seed)]
        return ["--level", self.level, *selection, *modes, *self.options]


@dataclass(frozen=True)
class Sweep:
    """A fault that is moved about, and made weaker step by step."""

    case: Case
    key: str
    values: list[float]
    promised: float
    vary: dict[str, list[int]]
    gpus: int

    def moved(self, value: float, seed: int) -> Iterator[Case]:
        """Ever new places for the fault at one strength."""
        dice = random.Random(f"{seed} {self.case.title} {value}")
        while True:
            place = {key: dice.randrange(*limits) for key, limits in self.vary.items()}
            case = self.case.with_keys(place | {self.key: value})
            yield replace(case, gpu=dice.randrange(self.gpus), seed=dice.randrange(2**31))

    def is_promised(self, value: float) -> bool:
        return self.values.index(value) <= self.values.index(self.promised)


def case_of(row: dict[str, Any]) -> Case:
    if row.get("gpu") == "none":
        row = row | {"gpu": None}
    case = Case(**row)
    if case.level not in LEVELS or not (case.fault or case.cause):
        raise ValueError(f"a case needs a level, and a fault or a cause: {row}")
    return case


def sweep_of(row: dict[str, Any]) -> Sweep:
    rest = dict(row)
    key, values, promised = (rest.pop(name) for name in ("key", "values", "promised"))
    vary, gpus = rest.pop("vary", {}), rest.pop("gpus", 2)
    if promised not in values:
        raise ValueError(f"what a sweep promises must be one of its values: {row}")
    return Sweep(case_of(rest), key, values, promised, vary, gpus)


def read_table(path: Path = TABLE) -> tuple[list[Case], list[Sweep]]:
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    cases = [case_of({"level": level} | row) for level in LEVELS for row in table[level]]
    return cases, [sweep_of(row) for row in table["sweeps"]]
