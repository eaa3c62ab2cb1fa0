"""Filling in an experiment's templates, to make the messages for one input."""

import random
from collections.abc import Mapping, Sequence
from functools import lru_cache

from harness.corpora.splits import fingerprint
from harness.language_models.protocol import Messages
from harness.support.errors import UserError
from harness.systems.examples import PromptExample
from harness.systems.generation import Request
from harness.systems.prompted.answers import as_text
from harness.systems.prompted.settings import OPTIONAL, Prompted, placeholders

# Each input is compared with the whole pool.
_fingerprint = lru_cache(maxsize=1 << 16)(fingerprint)


def build_messages(
    settings: Prompted, request: Request, examples: Sequence[PromptExample]
) -> Messages:
    """A revision is a new conversation, since a small model repeats its own earlier turn."""
    drafts = [answer.text for answer in request.rejected if answer.is_faithful]
    source = drafts[-1] if drafts else request.source
    values = _values(request._replace(source=source), request.level or settings.level)
    if request.rejected:
        values |= {"answer": as_text(request.rejected[-1].text)}
        values |= dict.fromkeys(["reason", f"reason{OPTIONAL}"], request.rejected[-1].reason)
    # For `{level}`, an example that has no level takes the input's.
    level = {"level": values["level"]} if "level" in values else {}
    shown = [level | _values(e, e.level) | {"target": e.target} for e in examples]
    for own, example in zip(shown, examples, strict=True):
        own |= {"reason": example.reason, "answer": example.source} if example.reason else {}
    turns = [("system", _fill(settings.system, values))] if settings.system else []
    if settings.lists_examples:
        values["examples"] = "".join(f"{_fill(settings.example, own)}\n\n" for own in shown)
    else:
        for own in shown:
            turns += [("user", _user_turn(settings, own)), ("assistant", str(own["target"]))]
    turns.append(("user", _user_turn(settings, values)))
    return [{"role": role, "content": content} for role, content in turns]


def _user_turn(settings: Prompted, values: Mapping[str, object]) -> str:
    prompt = _fill(settings.prompt, values)
    return _fill(settings.revision, {**values, "prompt": prompt}) if "reason" in values else prompt


def _values(given: Request | PromptExample, level: str | None) -> dict[str, object]:
    texts = {name: as_text(getattr(given, name)) for name in ("source", "before", "after")}
    values: dict[str, object] = {**texts, **({"level": level} if level else {})}
    return {**given.controls, **values, **{f"{n}{OPTIONAL}": v for n, v in values.items() if v}}


def _fill(template: str, values: Mapping[str, object]) -> str:
    def is_wanted(line: str) -> bool:
        return all(name in values for name in placeholders(line) if name.endswith(OPTIONAL))

    try:
        return "\n".join(filter(is_wanted, template.split("\n"))).format_map(values)
    except KeyError:  # The schema has checked every other placeholder.
        raise UserError(
            "The prompt has {level}, and an input has no target level. "
            "Set one for such inputs, as in prompted.level=B1."
        ) from None


def pick_examples(
    pool: Sequence[PromptExample], request: Request, settings: Prompted, seed: int
) -> list[PromptExample]:
    """Picks an input's examples: always the same, and never one that shows its own rewrite."""
    own = fingerprint(request.source)
    usable = [e for e in pool if own not in map(_fingerprint, (e.source, e.target))]
    of_revising = [example for example in usable if example.reason and request.rejected]
    usable = [example for example in usable if not example.reason]
    if settings.draw_per_input:
        random.Random(f"{seed} {request.source}").shuffle(usable)
    # Those at the input's target level come first.
    level = request.level or settings.level
    picked = sorted(usable, key=lambda example: example.level != level)[: settings.shots]
    # Written examples keep their order, so that a model can cache the start of the prompts.
    return [*sorted(picked, key=pool.index), *of_revising] if settings.examples else picked
