"""Opens what earlier releases stored: their run ids, and folders that lack today's records."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from harness.support.errors import UserError
from harness.support.files import copy_file, digest, read_json, write_json

# Of runs, sweeps and exported models. Raise it, and migrate here, if an older file cannot be read.
FORMAT_VERSION = 1
ADOPTED_FILE = "adopted.json"
# A run's id is made with this version of `decode`, so a corrected decoder redoes a run in place.
FIRST_DECODE_VERSION = 1

# A run's id is made from the metrics as they were in the first release. So when a metric is
# corrected, a stored run keeps its id and is scored again in its own folder.
FIRST_SCORE_VERSION = 1
# The scores that have joined `default` since then.
LATER_DEFAULT_SCORES = ("sentence_splits_easse",)
# The parts that have been added to signatures since then, and the first values of changed parts.
_LATER_PARTS = ("norm", "pysbd", "razdel", "match", "reads", "empty")
_FIRST_VALUES = {"tok": "13a", "entities": "rules", "revision": 2}
_HAD_WORD_RANK = ("controlled_simplification", "asset_simplification", "controlled_embellishment")


def check_format(stored: object, folder: Path) -> None:
    """Refuses the record of a run, a sweep or an export if a later release wrote it."""
    version = stored.get("format_version") if isinstance(stored, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise UserError(f"{folder} was written by a newer harness. Upgrade this one.")


def with_direction(provenance: Any, direction_in_settings: Callable[[], str]) -> Any:
    """Adds the system's direction to a run's provenance, which the first release did not record."""
    match provenance:
        case {"evaluations": dict(used), "corpus": {"name": name}} if "direction" not in provenance:
            is_stated = name != "own" and any(own.get("direction") for own in used.values())
            return provenance | {"direction": direction_in_settings() if is_stated else None}
    return provenance


def with_guard_version(settings: Any) -> Any:
    """Marks the guard of a stored experiment or evaluation as version 1, unless it names one.

    The keys that it lacks then get the defaults of that version.
    """
    match settings:
        case {"guard": dict(guard)}:
            return settings | {"guard": {"version": 1} | guard}
    return settings


def with_word_rank(own: Mapping[str, Any], parent: str, inherited: Any) -> Any:
    """Gives `WordRank` back to an experiment that once had it, if the extending file uses it."""
    is_used = "wordrank" in str([own.get("controls"), own.get("evaluations")]).lower()
    if not (is_used and parent in _HAD_WORD_RANK):
        return inherited
    controls = inherited["controls"] | {"tokens": [*inherited["controls"]["tokens"], "WordRank"]}
    if isinstance(controls["values"], dict):
        controls["values"] = controls["values"] | {"WordRank": 1.05}
    return inherited | {"controls": controls}


def reuse_answers(earlier: Path, journal: Path) -> None:
    """Starts a stage with the answers that a model gave to an earlier version of that stage."""
    if earlier.is_file() and not journal.exists():
        copy_file(earlier, journal)


def first_signature(score: str, today: Mapping[str, Mapping[str, object]]) -> dict[str, object]:
    """Returns a built-in score's signature in the first release. `today` has every current one."""
    if score == "d_sari":
        return dict(today[score])
    if score in ("faithfulness", "coverage"):
        return {**today[score], "norm": "nfc+apostrophes"}
    # These scores shared another's signature.
    if score == "sentence_splits":
        score = "exact_copies"
    elif score.startswith("fres"):
        score = "fkgl"
    signature = today[score]
    first = {k: _FIRST_VALUES.get(k, v) for k, v in signature.items() if k not in _LATER_PARTS}
    if signature.get("formulas") == "oborneva+plainrussian":
        first["razdel"] = signature["razdel"]
    return first


def was_built_from(stage_folder: Path, contents: object) -> bool:
    """Says whether a stage that an earlier release built can be reused for these files' `contents`.

    Its key holds only the files' names. To avoid training again, their contents are recorded the
    first time that the stage is seen, and compared with that record from then on.
    """
    if not stage_folder.is_dir():
        return False
    if (record := stage_folder / ADOPTED_FILE).is_file():
        return bool(read_json(record) == digest(contents))
    with suppress(OSError):  # The store may be read-only.
        write_json(record, digest(contents))
    return True


def find_damage_without_checksums(folder: Path) -> str | None:
    """Looks for evident damage in a folder of the first release, which recorded no checksums."""
    for path in sorted(folder.glob("*")):
        if path.suffix in (".model", ".json") and path.stat().st_size == 0:
            return f"{path} is empty"
        if path.suffix == ".pt" and not is_zipfile(path):
            return f"{path} is cut short"
        if (path / "config.json").is_file() and _has_lost_its_output_layer(path):
            return f"{path} lost its output layer when the first release added its control tokens"
    return None


def _has_lost_its_output_layer(checkpoint: Path) -> bool:
    """Detects an untied output layer that the first release replaced with the embeddings."""
    config, files = read_json(checkpoint / "config.json"), list(checkpoint.glob("*.safetensors"))
    had_one = config.get("model_type") == "mt5" or config.get("scale_decoder_outputs") is False
    if not (had_one and files):
        return False
    from safetensors import safe_open

    opened: list[Any] = [safe_open(file, "numpy") for file in files]
    return "lm_head.weight" not in chain.from_iterable(own.keys() for own in opened)
