"""The kind of system that prompts a language model, through transformers or a server."""

import shutil
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from harness.config.decoding import Decoding
from harness.config.keys import key_settings
from harness.config.language_model import CONNECTION_KEYS
from harness.config.schema import Evaluation, Experiment
from harness.controls.tokens import true_values
from harness.language_models.protocol import LanguageModel
from harness.language_models.served import check_listed_model, listed_name
from harness.language_models.trust import api_key_for, may_contact
from harness.support.caching import cached_read, caching_reads
from harness.support.errors import UserError
from harness.support.files import copy_file, digest
from harness.support.huggingface import Hub
from harness.support.identity import model_identity
from harness.support.machine import cache_folder
from harness.systems.examples import EXAMPLES_FILE, ExampleCount, PromptExample, read_examples
from harness.systems.prompted.generator import PromptedGenerator
from harness.systems.prompted.journal import Journal, StageJournal, TemporaryJournal
from harness.systems.prompted.settings import TEMPLATES, Prompted
from harness.systems.protocol import ANSWERS_FILE
from harness.systems.system import Description, IgnoredKeys, LoadedGenerator, System

# An export keeps a copy of the model here, if that was a folder.
LANGUAGE_MODEL_FOLDER = "language_model"


class PromptedSystem(System[Prompted]):
    section, schema = "prompted", (Prompted | None, None)
    text_keys = tuple(TEMPLATES)
    # The server may have moved since the run.
    adjustable_keys = ("server", *CONNECTION_KEYS)
    gigabytes = 32
    revises = True

    def validate(self) -> None:
        self.settings.check_placeholders(self.experiment.controls.names)
        super().validate()

    def ignored_keys(self) -> list[IgnoredKeys]:
        server, shots = self.settings.server, self.settings.shots
        of_a_server = " ".join(f"prompted.{key}" for key in ("request", *CONNECTION_KEYS))
        of_transformers = "prompted.precision decode.batch_size decode.block_ngram_repeat"
        # With sampling, the beam's size is how many candidates a guard or a reranker gets.
        is_greedy = server and not any(decoding.sample for decoding in self.experiment.decodings)
        is_revised = any(decoding.revisions for decoding in self.experiment.decodings)
        of_examples = "prompted.example prompted.examples prompted.draw_per_input"
        return [
            (True, "decode.decoder", "it does not apply to a prompted model"),
            (not self.experiment.is_guarded, "decode.precision", "prompted.precision sets it"),
            (not server, of_a_server, "prompted.server is not set"),
            (server, of_transformers, "the server runs the model"),
            (is_greedy, "decode.beam_size", "a server has no beam search"),
            (not shots, of_examples, "prompted.shots is 0"),
            (not is_revised, "prompted.revision", "decode.revisions is 0"),
            (not self.settings.lists_examples, "prompted.example", "the prompt has no {examples}"),
        ]

    def with_precision(self, precision: str) -> Self:
        if self.settings.server or self.settings.precision != "auto":
            return self
        return self._with(precision=precision)

    def with_overrides(self, overrides: Mapping[str, Any]) -> Self:
        return replace(self, is_trusted=True) if overrides.get("server") else self

    @property
    def examples_wanted(self) -> ExampleCount | None:
        settings = self.settings
        are_drawn = settings.shots and not settings.examples
        return ExampleCount(settings.shots, settings.draw_per_input) if are_drawn else None

    @property
    def reads_paragraphs(self) -> bool:
        """A prompt that shows the neighbouring sentences is one for a sentence or two."""
        return not self.settings.uses("before", "after")

    @property
    def takes_levels(self) -> bool:
        return self.settings.uses("level") or super().takes_levels

    @property
    def default_level(self) -> str | None:
        return self.settings.level

    def model_names(self) -> list[str]:
        return [listed_name(self.settings) if self.settings.server else self.settings.model]

    def fetch(self) -> None:
        """A server is not contacted, since it may start with the job."""
        if self.settings.server:
            _check_client_is_installed()
        else:
            _download(self.settings.model, self.hub)

    def verify(self) -> None:
        """Refuses a server that has changed its model, before a stored answer is taken for its."""
        settings = self.settings
        if settings.server and may_contact(settings.server, self.is_trusted):
            api_key = api_key_for(settings.server, self.is_trusted)
            ask = partial(check_listed_model, settings, api_key, self.hub.pins, record=False)
            caching_reads.get(("server", listed_name(settings)), ask)  # Once for a whole sweep.

    def load(self, checkpoint: str, decoding: Decoding, work_dir: Path | None) -> LoadedGenerator:
        examples = read_examples(self.examples_file) if self.examples_file else self._written()
        model, journal = self._language_model(), self._journal(decoding, work_dir)
        generator = PromptedGenerator(model, self.settings, examples, self.experiment.seed, journal)
        size = generator.lines_at_once(decoding)
        return LoadedGenerator(generator, model.name, model.precision, size, journal.release)

    def own_identity(self, decoding: Decoding) -> dict[str, Any]:
        """The keys of the connection are left out, so that a run resumes with another time-out."""
        settings = self.settings
        hashed = {k: v for k, v in key_settings(settings).items() if k not in CONNECTION_KEYS}
        hashed["model"] = settings.model if settings.server else model_identity(settings.model)
        hashed["seed"] = self.experiment.seed if decoding.sample or settings.shots else None
        return {"prompted": hashed}

    def export(self, folder: Path, evaluation: Evaluation) -> Experiment:
        name = self.settings.model
        if self.examples_file:
            copy_file(self.examples_file, folder / EXAMPLES_FILE)
        if self.settings.server:
            return self.experiment
        if Path(name).is_dir():
            shutil.copytree(name, folder / LANGUAGE_MODEL_FOLDER)
        if commit := self.hub.pins.get(name):
            return self._with(model=f"{name.partition('@')[0]}@{commit}").experiment
        return self.experiment

    def opened_from(self, folder: Path) -> Self:
        system = super().opened_from(folder)
        if self.examples_wanted:
            system = replace(system, examples_file=folder / EXAMPLES_FILE)
        model = folder.absolute() / LANGUAGE_MODEL_FOLDER
        return system._with(model=str(model)) if model.is_dir() else system

    def describe(self, corpus: str, is_synthetic: bool) -> Description:
        settings = self.settings
        where = f" at {settings.server}" if settings.server else ""
        return Description(
            f"prompted: {settings.model_name}, {settings.shots}-shot",
            f"It prompts {settings.model_name}{where}, whose own terms apply.",
        )

    def describe_decoder(self, decoder: str, precision: str) -> str:
        return "through a server" if decoder == "server" else f"transformers, {precision}"

    def _written(self) -> list[PromptExample]:
        written = self.settings.examples
        sources, targets = [e.source for e in written], [e.target for e in written]
        measured = true_values(self.measurer(), sources, targets)
        return [
            PromptExample(**example.model_dump(), controls=values)
            for example, values in zip(written, measured, strict=True)
        ]

    def _with(self, **changes: object) -> Self:
        return self.with_settings(self.settings.model_copy(update=changes))

    def _language_model(self) -> LanguageModel:
        if not self.settings.server:
            from harness.language_models.local import LocalModel

            return LocalModel(self.settings, self.hub)
        api_key = api_key_for(self.settings.server, self.is_trusted)
        _check_client_is_installed()
        from harness.language_models.server import ServerModel

        return ServerModel(self.settings, api_key, self.hub.pins)

    def _journal(self, decoding: Decoding, work_dir: Path | None) -> Journal:
        if work_dir:
            return StageJournal(work_dir / ANSWERS_FILE)
        if not self.settings.server:
            return Journal()
        return TemporaryJournal(cache_folder() / "answers" / digest(self.identity(decoding))[:16])


@cached_read
def _download(name: str, hub: Hub) -> None:
    from harness.language_models.local import load_pretrained

    load_pretrained(name, hub)


def _check_client_is_installed() -> None:
    if find_spec("openai") is None:
        raise UserError("prompted.server needs the openai client. Run `pip install openai`.")
