"""Reads cases.toml: what is injected, what is run, and what must be found."""

import random
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

LEVELS = ["health", "quick", "standard"]
TABLE = Path(__file__).with_name("cases.toml")


def with_keys(fault: str, keys: dict[str, Any]) -> str:
    text = ",".join(f"{key}={value}" for key, value in (keys_of(fault) | keys).items())
    name = fault.partition(":")[0]
    return f"{name}:{text}" if text else name


def keys_of(fault: str) -> dict[str, str]:
    pairs = (pair.partition("=") for pair in fault.partition(":")[2].split(","))
    return {key: value for key, _, value in pairs if key}


def selects(patterns: str, check: str) -> bool:
    """As --filter reads them, apart from letter case."""

    def matches(pattern: str) -> bool:
        return fnmatchcase(check, pattern) or check.partition(".")[0] == pattern

    listed = patterns.split(",")
    excluded = any(matches(pattern[1:]) for pattern in listed if pattern.startswith("-"))
    return not excluded and any(map(matches, listed))


@dataclass(frozen=True)
class Harm:
    """One fault in one place, and what must be found there."""

    fault: str
    gpu: int | None = None
    finding: str = ""
    verdict: str = "fail"
    or_finding: str = ""
    says: str = ""
    also_guilty: list[int] = field(default_factory=list)

    @property
    def injected(self) -> str:
        return self.fault if self.gpu is None else with_keys(self.fault, {"gpu": self.gpu})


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
    also_on: list[int] = field(default_factory=list)
    together: list[Harm] = field(default_factory=list)
    siblings_blocked: bool = False
    all_notice: bool = False
    before: list[str] = field(default_factory=list)
    when: str = ""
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
    subjects: str = "*"  # the checks that the fault can show to fail; from the table of that name

    @property
    def fault_name(self) -> str:
        return self.fault.partition(":")[0]

    @property
    def keys(self) -> dict[str, str]:
        return keys_of(self.fault)

    @property
    def harms(self) -> list[Harm]:
        says = self.says.format(**self.keys)
        expected = (self.finding, self.verdict, self.or_finding, says, self.also_guilty)
        own = [Harm(self.fault, gpu, *expected) for gpu in [self.gpu, *self.also_on]]
        return own + self.together

    @property
    def guilty(self) -> list[int]:
        placed = [harm for harm in self.harms if harm.finding and harm.gpu is not None]
        places = {gpu for harm in placed for gpu in [harm.gpu, *harm.also_guilty]}
        return sorted(gpu for gpu in places if gpu is not None)

    def can_show(self, check: str) -> bool:
        """With several kinds of fault, nothing tells which of them a check noticed."""
        return not self.together and selects(self.subjects, check)

    def with_keys(self, keys: dict[str, Any]) -> "Case":
        return replace(self, fault=with_keys(self.fault, keys))

    def shortened(self) -> "Case":
        return replace(self, filter=self.short_filter or self.filter)

    @property
    def title(self) -> str:
        own = [self.fault or self.cause] * (1 + len(self.also_on))
        faults = " + ".join(own + [harm.fault for harm in self.together])
        when = f", {self.when}" if self.when else ""
        return f"{faults} on {self.node}, {self.filter or self.level}{when}"

    def node_arguments(self) -> list[str]:
        faults = [harm.injected for harm in self.harms if harm.fault]
        return [self.node, *(word for fault in faults for word in ("--inject", fault))]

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
    to_the_end: bool = False

    def moved(self, value: float, seed: int) -> Iterator[Case]:
        """Ever new places for the fault at one strength."""
        dice = random.Random(f"{seed} {self.case.title} {value}")
        while True:
            place = {key: dice.randrange(*limits) for key, limits in self.vary.items()}
            case = self.case.with_keys(place | {self.key: value})
            gpu = dice.randrange(self.gpus)
            others = [(other - (case.gpu or 0) + gpu) % self.gpus for other in case.also_on]
            yield replace(case, gpu=gpu, also_on=others, seed=dice.randrange(2**31))

    def is_promised(self, value: float) -> bool:
        return self.values.index(value) <= self.values.index(self.promised)


def case_of(row: dict[str, Any]) -> Case:
    if row.get("gpu") == "none":
        row = row | {"gpu": None}
    case = Case(**row | {"together": [Harm(**harm) for harm in row.get("together", [])]})
    if case.level not in LEVELS or not (case.fault or case.cause):
        raise ValueError(f"a case needs a level, and a fault or a cause: {row}")
    if case.before and not (case.when or case.cause):
        raise ValueError(f"a case with steps must say what they do, in `when` or `cause`: {row}")
    return case


def sweep_of(row: dict[str, Any]) -> Sweep:
    rest = dict(row)
    key, values, promised = (rest.pop(name) for name in ("key", "values", "promised"))
    vary, gpus = rest.pop("vary", {}), rest.pop("gpus", 2)
    to_the_end = rest.pop("to_the_end", False)
    if promised not in values:
        raise ValueError(f"what a sweep promises must be one of its values: {row}")
    return Sweep(case_of(rest), key, values, promised, vary, gpus, to_the_end)


def read_table(path: Path = TABLE) -> tuple[list[Case], list[Sweep]]:
    table = tomllib.loads(path.read_text(encoding="utf-8"))
    cases = [case_of({"level": level} | row) for level in LEVELS for row in table[level]]
    cases = [replace(case, subjects=table["subjects"].get(case.fault_name, "*")) for case in cases]
    return cases, [sweep_of(row) for row in table["sweeps"]]
