"""The schema of a sweep, and of a site's settings. `docs/cluster.md` describes every key."""

import math
import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    field_validator,
    model_validator,
)

from harness.config.records import Record, as_list
from harness.config.schema import NAME_PATTERN

MAX_RUNS = 10_000
# Options that the harness or submitit gives sbatch, with the key to set instead.
_SET_ELSEWHERE = {
    "time": "time",
    "mem": "memory",
    "partition": "partition",
    "account": "account",
    "cpus-per-task": "cpus",
    "array": "throttle",
    "requeue": "requeues",
    "no-requeue": "requeues",
    "signal": "warning_seconds",
    **dict.fromkeys("job-name output error open-mode chdir dependency".split()),
    **dict.fromkeys("nodes ntasks ntasks-per-node wait wrap parsable quiet".split()),
}
_SECONDS = {"d": 86400, "h": 3600, "m": 60, "s": 1}
_SLURM_TIMES = [
    r"(?P<m>\d+)",
    r"(?P<h>\d+):(?P<m>\d\d):(?P<s>\d\d)",
    r"(?P<d>\d+)-(?P<h>\d+)(?::(?P<m>\d\d)(?::(?P<s>\d\d))?)?",
]


def _minutes(value: object) -> object:
    """Of Slurm's forms, 12:00 is refused: it means twelve minutes, and few expect that."""
    text = str(value).lower().replace(" ", "")
    if re.fullmatch(r"(\d+(\.\d+)?[dhm])+", text):
        parts = [(unit, count) for count, unit in re.findall(r"([\d.]+)([dhm])", text)]
    elif match := next(filter(None, (re.fullmatch(form, text) for form in _SLURM_TIMES)), None):
        parts = list(match.groupdict("0").items())
    else:
        raise ValueError("write it with units, as in 90m, 12h or 2d, or in full, as in 12:00:00.")
    return math.ceil(sum(float(count) * _SECONDS[unit] for unit, count in parts) / 60)


def _memory(value: object) -> object:
    if not (match := re.fullmatch(r"(\d+) ?([MGT])I?B?", str(value).upper())):
        raise ValueError(f"write a whole number with its unit, as in 16G, not '{value}'.")
    return match[1] + match[2]


def _text(value: object) -> str:
    """Slurm takes a list between commas."""
    text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
    if isinstance(value, dict) or not text.isprintable():
        raise ValueError("the value must be one line of text.")
    return text


def _option(value: object) -> bool | str:
    """A flag may be written with no value."""
    flags = {"none": True, "true": True, "yes": True, "false": False, "no": False}
    is_flag = not isinstance(value, str) or value.lower() in ("yes", "no")
    return flags.get(str(value).lower(), _text(value)) if is_flag else _text(value)


Text = Annotated[str, BeforeValidator(_text)]


class Resources(Record):
    """What each training job gets."""

    gpus: Literal[0, 1] | None = None
    cpus: PositiveInt = 1
    memory: Annotated[str, BeforeValidator(_memory)] | None = None
    time: Annotated[PositiveInt, BeforeValidator(_minutes)] = 12 * 60
    partition: Text | None = None
    # For the job that prepares the data, unless it runs Stanza on a GPU.
    cpu_partition: Text | None = None
    account: Text | None = None
    setup: Annotated[tuple[str, ...], BeforeValidator(as_list)] = ()
    sbatch: dict[str, Annotated[bool | str, BeforeValidator(_option)]] = {}
    throttle: PositiveInt = 32
    requeues: NonNegativeInt = 10
    warning_seconds: PositiveInt = Field(default=180, le=65535)

    @model_validator(mode="before")
    @classmethod
    def _leave_out_empty_keys(cls, raw: Any) -> Any:
        return {k: v for k, v in raw.items() if v is not None} if isinstance(raw, dict) else raw

    @field_validator("sbatch")
    @classmethod
    def _check_options(cls, options: dict[str, Any]) -> dict[str, Any]:
        named = {name.lstrip("-").replace("_", "-"): value for name, value in options.items()}
        for name in named:
            if not re.fullmatch("[a-z][a-z-]+", name):
                raise ValueError(f"'{name}' is not the long name of an option, as qos is.")
            if name in _SET_ELSEWHERE:
                key = _SET_ELSEWHERE[name]
                raise ValueError(f"the harness sets {name}." + (f" Set '{key}'." if key else ""))
        return named

    def with_memory(self, default: str) -> "Resources":
        """Sets a default, unless memory is asked for already: Slurm refuses two such requests."""
        is_stated = self.memory or {"mem-per-cpu", "mem-per-gpu"} & self.sbatch.keys()
        return self if is_stated else self.model_copy(update={"memory": default})

    def under(self, other: "Resources") -> "Resources":
        """Gives these resources with all that `other` states. Set-up lines and options add up."""
        stated = other.model_dump(exclude_unset=True)
        both = {"setup": self.setup + other.setup, "sbatch": self.sbatch | other.sbatch}
        return self.model_copy(update=stated | both)


class Sweep(Record):
    name: str = Field(pattern=NAME_PATTERN)
    description: str = ""
    base: Annotated[tuple[str, ...], BeforeValidator(as_list)] = Field(min_length=1)
    profile: str | None = None
    overrides: dict[str, Any] = {}
    grid: dict[str, Annotated[list[Any], Field(min_length=1)]] = {}
    runs: tuple[dict[str, Any], ...] = Field(default=({},), min_length=1)
    seeds: Annotated[tuple[int, ...], BeforeValidator(as_list)] = ()
    precision: Literal["auto", "fp32", "bf16", "fp16"] | None = None
    resources: Resources = Resources()

    @model_validator(mode="after")
    def _fits_the_limits(self) -> Self:
        axes = [self.base, self.runs, self.seeds or [0], *self.grid.values()]
        if (size := math.prod(map(len, axes))) > MAX_RUNS:
            raise ValueError(f"{size:,} runs are over the limit of {MAX_RUNS:,}. Split the sweep.")
        listed = {key for run in self.runs for key in run}
        axes_by_key = [*self.grid, *listed, *(["seed"] if self.seeds else [])]
        for key in axes_by_key:
            if axes_by_key.count(key) > 1 or (key == "seed" and key in self.overrides):
                raise ValueError(f"'{key}' is given twice. Keep it in one place.")
        sections = [layer.get("train") for layer in (self.overrides, *self.runs)]
        nested = any(isinstance(train, dict) and "precision" in train for train in sections)
        if nested or "train.precision" in (*axes_by_key, *self.overrides):
            raise ValueError("one precision holds for all runs. Give it as 'precision'.")
        return self
