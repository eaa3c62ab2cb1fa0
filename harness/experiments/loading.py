"""Loading an experiment from its YAML files and overrides.

Later layers win: the experiment that it extends, the file itself, its section for the profile,
the user's own data, and the overrides. The recipe has the lowest priority of all.
"""

from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, get_args

from harness.config.documents import (
    find_document,
    flatten,
    is_path,
    is_stock_training,
    name_of,
    parse_yaml,
    read_document,
)
from harness.config.manifest import Manifest
from harness.config.records import validate
from harness.config.schema import Experiment, Profile
from harness.config.shipped import SHIPPED
from harness.store.migrations import with_guard_version, with_word_rank
from harness.support.caching import cached_read
from harness.support.errors import UserError
from harness.systems.kinds import KINDS, parse_experiment

Settings = dict[str, Any]
PROFILES: tuple[Profile, ...] = get_args(Profile)


def load_experiment(
    name: str,
    profile: Profile,
    overrides: Mapping[str, Any] | None = None,
    own_data: Manifest | None = None,
    folder: Path | None = None,
) -> Experiment:
    """Reads the experiment of that name or path, at the size of `profile`.

    `overrides` have dotted keys, and their paths count from `folder` or else the working folder.
    `own_data` replaces the corpus.
    """
    path = find_document("experiments", name)
    settings = as_written = _layers(path, profile)
    # A run's config.yaml has one profile's settings, and says how they differ from the paper's.
    is_resolved = "changes_from_paper" in settings
    if is_resolved and settings.get("profile") != profile:
        raise UserError(
            f"{path} holds the settings of the {settings.get('profile')} profile alone. "
            "Leave out --profile, or run the experiment by its name."
        )
    if own_data:
        settings = _merge(settings, {"data": {"corpus": own_data.plain()}})
    settings = _with_recipe(apply_overrides(settings, overrides or {}, folder), profile)
    settings["profile"] = profile
    origin = f"{name} with its overrides" if overrides else str(path)
    experiment = parse_experiment(settings, origin)
    if is_resolved:
        earlier = {key: before for key, (before, _) in experiment.changes_from_paper.items()}
        paper = dict(flatten(as_written)) | earlier
    else:
        paper = _paper_settings(path)
    return experiment.model_copy(update={"changes_from_paper": _changes(paper, settings)})


def apply_overrides(
    settings: Settings, overrides: Mapping[str, Any], folder: Path | None = None
) -> Settings:
    # The corpus goes first, since naming one resets the filters.
    for key, value in sorted(overrides.items(), key=lambda item: item[0] != "data.corpus"):
        settings = _override(settings, key, value)
    return _anchor_paths(settings, folder or Path.cwd())


def stated_by_the_user(name: str, profile: Profile, overrides: Mapping[str, Any]) -> Settings:
    """Gives the user's own settings by dotted key: the overrides, and any file not shipped."""
    path = find_document("experiments", name)
    in_file = _for_profile(path, profile)
    is_ours = path.parent == SHIPPED / "experiments" or "changes_from_paper" in in_file
    return dict(flatten({} if is_ours else in_file)) | dict(flatten(dict(overrides)))


@cached_read
def _paper_settings(path: Path) -> Settings:
    return dict(flatten(_with_recipe(_layers(path, "paper"), "paper")))


def pinned_profile(name: str) -> Profile | None:
    """The profile that the experiment's file names, if any. A run's config.yaml always does."""
    profile = _layers(find_document("experiments", name), "paper").get("profile")
    return None if profile is None else check_profile(str(profile))


def stated_duration(name: str, profile: Profile) -> str | None:
    """How long the experiment's own file says that it takes. One that extends it may differ."""
    duration = _for_profile(find_document("experiments", name), profile).get("duration")
    return str(duration) if duration else None


def check_profile(name: str) -> Profile:
    for profile in PROFILES:
        if profile == name.lower():
            return profile
    raise UserError(f"Unknown profile '{name}'. Choose from: {', '.join(PROFILES)}.")


def parse_overrides(arguments: Sequence[str]) -> Settings:
    overrides = {}
    for argument in arguments:
        key, equals, value = argument.partition("=")
        if not (key and equals):
            raise UserError(
                f"'{argument}' is not an override. Write key=value, as in train.steps=200."
            )
        # A regular expression such as [0-9]+ is not YAML.
        literal = key.startswith("masking.patterns.")
        # Nor is "Simplify: {source}", unless it stands in quotes of its own.
        if key in (f"{kind.section}.{own}" for kind in KINDS for own in kind.text_keys):
            literal = not (len(value) > 1 and value[0] == value[-1] and value[0] in "'\"")
        overrides[key] = value if literal else parse_yaml(value, f"The override {key}")
    return overrides


@cached_read
def _layers(path: Path, profile: Profile, children: tuple[Path, ...] = ()) -> Settings:
    if path.resolve() in children:
        raise UserError(f"{path} extends itself. Give it a name of its own.")
    own = dict(_for_profile(path, profile))
    if "base" in own:
        raise UserError(f"{path} is a sweep. Start it with `harness sweep`.")
    if "exhibits" in own:
        raise UserError(f"{path} is a paper. Start it with `harness reproduce`.")
    own.pop("duration", None)
    inherited = {}
    if parent := own.pop("extends", None):
        parent_path = find_document("experiments", str(parent))
        inherited = _layers(parent_path, profile, (*children, path.resolve()))
        if parent_path.parent == SHIPPED / "experiments":
            inherited = with_word_rank(own, parent_path.stem, inherited)
    return _merge(inherited, {"name": name_of(path)} | own)


@cached_read
def _for_profile(path: Path, profile: Profile) -> Settings:
    """A file's settings, with its section for the profile laid over them."""
    settings = dict(read_document(path))
    if "changes_from_paper" in settings:  # It is the config.yaml of a run.
        settings = with_guard_version(settings)
    if is_stock_training(settings):
        raise UserError(
            f"{path} is a configuration of OpenNMT-py's onmt_train. "
            f"Make an experiment of it with `harness import {path} -o FOLDER`."
        )
    sections = settings.pop("profiles", {})
    if not isinstance(sections, dict) or not all(isinstance(s, dict) for s in sections.values()):
        raise UserError(f"{path}: 'profiles' must give settings for each of demo, cpu or paper.")
    section = {check_profile(name): s for name, s in sections.items()}.get(profile, {})
    return _anchor_paths(_merge(settings, section), path.parent)


def _with_recipe(settings: Settings, profile: Profile) -> Settings:
    settings = dict(settings)
    if recipe := settings.pop("recipe", None):
        options = _for_profile(find_document("onmt_configs", str(recipe)), profile)
        # A recipe has either an experiment's sections, or just the options of the default kind.
        has_sections = any(kind.section in options for kind in KINDS)
        return _merge(options if has_sections else {KINDS[0].section: options}, settings)
    return settings


def _anchor_paths(settings: Settings, folder: Path) -> Settings:
    """Make the paths in a file mean the same from any working folder."""
    settings = deepcopy(settings)
    data = settings.get("data")
    documents = [(settings, "extends"), (settings, "recipe"), (data, "corpus"), (data, "teacher")]
    for holder, key in documents:
        if isinstance(holder, dict) and is_path(str(holder.get(key))):
            holder[key] = str(folder / Path(holder[key]).expanduser())
    if isinstance(data, dict) and isinstance(data.get("corpus"), dict):
        manifest = validate(Manifest, data["corpus"], "data.corpus")
        data["corpus"] = manifest.anchored(folder).plain()
    for section, key in named_models(settings):
        if (model := folder / Path(section[key]).expanduser()).is_dir():
            section[key] = str(model)
    for holder, key in [(settings.get("train"), "start_from"), (data, "teacher")]:
        if isinstance(holder, dict) and isinstance(name := holder.get(key), str):
            exported = folder / Path(name).expanduser()
            holder[key] = str(exported) if (exported / "model.json").is_file() else name
    return settings


def named_models(settings: Settings) -> Iterator[tuple[Settings, str]]:
    """Yields each section and key that holds the name of a model, or its folder."""
    score = settings.get("score")
    for section in (*settings.values(), score.get("judge") if isinstance(score, dict) else None):
        # A server's name for its model may look like a path, and must stay as it is.
        if isinstance(section, dict) and not section.get("server"):
            for key, value in section.items():
                if str(key).rpartition("_")[2] == "model" and isinstance(value, str):
                    yield section, key


def _merge(base: Settings, layer: Settings) -> Settings:
    merged = dict(base)
    # Filters are chosen for a corpus, and would silently thin out another.
    if layer.get("corpus", base.get("corpus")) != base.get("corpus"):
        merged = {key: value for key, value in base.items() if key == "teacher"}
    # A length in epochs replaces a length in steps, and the other way round.
    if layer.get("steps") or layer.get("epochs"):
        merged = {key: value for key, value in merged.items() if key not in ("steps", "epochs")}
    for key, value in layer.items():
        below = merged.get(key)
        both = isinstance(below, dict) and isinstance(value, dict)
        merged[key] = _merge(below, value) if both else value  # type: ignore[arg-type]
    return merged


def _override(settings: Settings, key: str, value: Any) -> Settings:
    if key == "profile":
        raise UserError(f"The profile cannot be set as an override. Write --profile {value}.")
    for part in reversed(key.split(".")):
        value = {part: value}
    return _merge(settings, value)


def _changes(before: Settings, actual: Settings) -> dict[str, tuple[Any, Any]]:
    after = dict(flatten(actual))
    return {
        key: (before.get(key), after.get(key))
        for key in before | after
        if before.get(key) != after.get(key) and key not in ("profile", "name", "seed", "track")
    }
