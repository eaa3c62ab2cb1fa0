"""Groups of flags that several commands share. A command receives each group as one record."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from typing import Annotated, Any, Literal

from typer import Option

from harness.cli import shared
from harness.support.errors import UserError


@dataclass(frozen=True)
class Folders:
    runs_dir: shared.RunsDir = None
    data_dir: shared.DataDir = None
    offline: shared.Offline = False


@dataclass(frozen=True)
class TableOptions:
    source_column: Annotated[
        str | None, Option(help="The column or key of the inputs, in a table or a JSON file.")
    ] = None
    target_column: Annotated[
        list[str] | None,
        Option(help="The column or key of the rewrites or references. It can be repeated."),
    ] = None
    encoding: shared.Encoding = "utf-8"


@dataclass(frozen=True)
class ReadingOptions(TableOptions):
    output_column: Annotated[
        str | None, Option(help="The column or key of the outputs, in a table or a JSON file.")
    ] = None
    lists: Annotated[
        Literal["references", "sentences"] | None,
        Option(help="Whether a list in a cell holds several references, or one text's sentences."),
    ] = None
    allow_encoded: Annotated[
        bool,
        Option(
            "--allow-encoded",
            help="Score text even if it still has placeholders, subword marks or its prompt.",
        ),
    ] = False
    allow_misaligned: shared.AllowMisaligned = False


@dataclass(frozen=True)
class TestSetOptions:
    source: shared.Source = None
    refs: shared.References = None
    lang: shared.Lang = None
    direction: shared.Direction = None


@dataclass(frozen=True)
class ComparisonOptions(TestSetOptions):
    test_set: shared.TestSetNames = None
    evaluation: shared.EvaluationName = None
    baseline: shared.Baseline = None


@dataclass(frozen=True)
class ScoringOptions:
    metrics: Annotated[
        list[str] | None,
        Option(
            help="The metrics to compute, by name or as module:object for your own. "
            "'default' stands for all that need no neural model."
        ),
    ] = None
    sari: Annotated[
        str | None,
        Option(
            help="The variant of SARI: easse, deletion_precision, paper, legacy or rsse. "
            "[default: easse]"
        ),
    ] = None
    cased: Annotated[
        bool | None,
        Option("--cased/--uncased", help="Whether case counts in BLEU and EASSE's features."),
    ] = None
    meaning_model: Annotated[
        str | None,
        Option(help="The sentence encoder for 'meaning', as a Hugging Face name or a folder."),
    ] = None
    language_model: Annotated[
        str | None, Option(help="The language model that checks fluency for 'useful_rewrites'.")
    ] = None
    faithfulness_model: Annotated[
        str | None,
        Option(help="The natural language inference model for 'faithfulness' and 'coverage'."),
    ] = None
    bertscore_model: Annotated[
        str | None,
        Option(help="The encoder for 'bertscore'. [default: RoBERTa large, or multilingual BERT]"),
    ] = None
    bertscore_layer: Annotated[
        int | None,
        Option(
            help="The encoder layer that BERTScore compares. "
            "[default: the one that its authors chose]"
        ),
    ] = None
    meaningbert_model: Annotated[
        str | None, Option(help="The regression model for 'meaningbert'.")
    ] = None
    sle_model: Annotated[str | None, Option(help="The regression model for 'sle'.")] = None
    judge: Annotated[
        str | None,
        Option(
            help="The language model for 'judge': a Hugging Face name, a folder, a server's name "
            "for it, or any keys of score.judge as in '{model: NAME, concurrency: 16}'."
        ),
    ] = None
    judge_server: Annotated[
        str | None,
        Option(help="The address of an OpenAI-compatible server that runs the model of --judge."),
    ] = None

    def settings(self) -> dict[str, Any]:
        """Gives the keys of `score` that these flags set."""
        from harness.config.documents import parse_yaml

        given = {name: value for name, value in vars(self).items() if value is not None}
        server = {"server": given.pop("judge_server")} if "judge_server" in given else {}
        if self.judge is not None:
            has_keys = self.judge.startswith("{")
            keys = parse_yaml(self.judge, "--judge") if has_keys else {"model": self.judge}
            given["judge"] = keys | server if isinstance(keys, dict) else keys
        elif server:
            raise UserError("--judge-server goes with --judge, the server's name for its model.")
        return given


def options_in(*groups: Any) -> dict[str, Any]:
    """Gives the groups' values as keyword arguments for the Python interface."""
    options = (g.settings() if isinstance(g, ScoringOptions) else vars(g) for g in groups)
    return {name: value for own in options for name, value in own.items()}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer the fields of each dataclass parameter as flags, and collects their values."""
    own = inspect.signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}

    @wraps(command)
    def call(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    flags = [
        flag.replace(kind=flag.KEYWORD_ONLY)
        for p in own
        for flag in (
            inspect.signature(p.annotation).parameters.values() if p.name in groups else [p]
        )
    ]
    call.__signature__ = inspect.Signature(flags)  # type: ignore[attr-defined]
    call.__annotations__ = {flag.name: flag.annotation for flag in flags}
    return call
