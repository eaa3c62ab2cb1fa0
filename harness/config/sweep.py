"""The schema of a sweep, and of a site's settings. `docs/cluster.md` describes every key."""

import math
import re
from collections.abc import Sized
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
from harness.config.schema import NAME_PATTERN, Trackers
from harness.support.plugin_loading import check_reference, is_plugin

MAX_RUNS = 10_000
# Among the settings that label a run, this key holds the name of its entry in `runs`.
VARIANT = "variant"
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

    gpus: NonNegativeInt | None = None
    # By default, one for each of `train.devices`.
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
        spelled = {name.lstrip("-").replace("_", "-"): value for name, value in options.items()}
        for name in spelled:
            if not re.fullmatch("[a-z][a-z-]+", name):
                raise ValueError(f"'{name}' is not the long name of an option, as qos is.")
            if name in _SET_ELSEWHERE:
                key = _SET_ELSEWHERE[name]
                raise ValueError(f"the harness sets {name}." + (f" Set '{key}'." if key else ""))
        return spelled

    def with_memory(self, default: str) -> "Resources":
        """Sets a default, unless memory is asked for already: Slurm refuses two such requests."""
        is_stated = self.memory or {"mem-per-cpu", "mem-per-gpu"} & self.sbatch.keys()
        return self if is_stated else self.model_copy(update={"memory": default})

    def for_devices(self, devices: int) -> "Resources":
        """Gives each of a training's processes a core, and a GPU if the jobs have any."""
        cpus = self.cpus if "cpus" in self.model_fields_set else devices
        return self.model_copy(update={"cpus": cpus, "gpus": self.gpus and max(self.gpus, devices)})

    def under(self, other: "Resources") -> "Resources":
        """Gives these resources with all that `other` states. Set-up lines and options add up."""
        stated = other.model_dump(exclude_unset=True)
        both = {"setup": self.setup + other.setup, "sbatch": self.sbatch | other.sbatch}
        return self.model_copy(update=stated | both)


class Selection(Record):
    """How a sweep chooses among its settings."""

    metric: str = "sari"
    # By default the metric's own direction, where it has one.
    better: Literal["higher", "lower"] | None = None
    # By default each run's data.valid.
    valid: str | None = None
    lines: PositiveInt = 500

    @field_validator("metric")
    @classmethod
    def _spell_as_in_score(cls, metric: str) -> str:
        if len(metric.replace(",", " ").split()) != 1:
            raise ValueError(f"name one metric, such as sari, not '{metric}'.")
        return check_reference(metric) if is_plugin(metric) else metric.strip().lower()


def _selection(value: object) -> object:
    """Accepts a metric's name alone. With `false`, the sweep chooses nothing."""
    if value is False or value in ("no", "off"):
        return None
    if value is None or value is True:
        return {}
    return {"metric": value} if isinstance(value, str) else value


def _values(values: object) -> object:
    if not (isinstance(values, list | dict) and values):
        raise ValueError("give a list of values, or a mapping from a name to each value.")
    # YAML reads a name such as 2024 as a number.
    return {str(name): v for name, v in values.items()} if isinstance(values, dict) else values


def named(values: list[Any] | dict[str, Any]) -> list[tuple[str | None, Any]]:
    """Gives each entry of `runs`, or each value of a key in `grid`, with its name if it has one."""
    return list(values.items()) if isinstance(values, dict) else [(None, v) for v in values]


class Sweep(Record):
    name: str = Field(pattern=NAME_PATTERN)
    description: str = ""
    base: Annotated[tuple[str, ...], BeforeValidator(as_list)] = Field(min_length=1)
    profile: str | None = None
    overrides: dict[str, Any] = {}
    # In these two, a mapping in place of a list gives each entry a name.
    grid: dict[str, Annotated[list[Any] | dict[str, Any], BeforeValidator(_values)]] = {}
    runs: Annotated[list[dict[str, Any]] | dict[str, dict[str, Any]], BeforeValidator(_values)] = [
        {}
    ]
    seeds: Annotated[tuple[int, ...], BeforeValidator(as_list)] = ()
    precision: Literal["auto", "fp32", "bf16", "fp16"] | None = None
    resources: Resources = Resources()
    # A sweep's file chooses unless it says otherwise. A paper's sweeps have no file, and do not.
    select: Annotated[Selection | None, BeforeValidator(_selection)] = None
    # None leaves each experiment's own.
    track: Trackers | None = None

    @model_validator(mode="after")
    def _fits_the_limits(self) -> Self:
        axes: list[Sized] = [self.base, self.runs, self.seeds or [0], *self.grid.values()]
        if (size := math.prod(map(len, axes))) > MAX_RUNS:
            raise ValueError(f"{size:,} runs are over the limit of {MAX_RUNS:,}. Split the sweep.")
        runs = [run for _, run in named(self.runs)]
        listed = {key for run in runs for key in run}
        axes_by_key = [*self.grid, *listed, *(["seed"] if self.seeds else [])]
        for key in axes_by_key:
            if axes_by_key.count(key) > 1 or (key == "seed" and key in self.overrides):
                raise ValueError(f"'{key}' is given twice. Keep it in one place.")
        sections = [layer.get("train") for layer in (self.overrides, *runs)]
        nested = any(isinstance(train, dict) and "precision" in train for train in sections)
        if nested or "train.precision" in (*axes_by_key, *self.overrides):
            raise ValueError("one precision holds for all runs. Give it as 'precision'.")
        return self
