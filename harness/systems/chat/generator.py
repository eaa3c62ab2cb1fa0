"""A fine-tuned chat model as a generator, which answers as a prompted model does."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.config.decoding import Decoding
from harness.language_models.local import LocalModel
from harness.support.huggingface import Hub
from harness.systems.chat.chain import ChatChain
from harness.systems.chat.conversation import Conversation
from harness.systems.generation import Candidate, Request
from harness.systems.prompted.generator import PromptedGenerator
from harness.systems.prompted.journal import Journal, StageJournal
from harness.systems.protocol import ANSWERS_FILE
from harness.systems.system import LoadedGenerator


@dataclass(frozen=True)
class ChatGenerator:
    conversation: Conversation
    prompted: PromptedGenerator

    def generate(self, requests: Sequence[Request], decoding: Decoding) -> list[list[Candidate]]:
        asked = [r._replace(level=self.conversation.level(r.controls)) for r in requests]
        return self.prompted.generate(asked, decoding)


def load_generator(
    chain: ChatChain, weights: Any, decoding: Decoding, work_dir: Path | None
) -> LoadedGenerator:
    settings = chain.conversation.settings
    model = LocalModel(settings, Hub(offline=True), (chain.tokeniser, weights))
    journal = StageJournal(work_dir / ANSWERS_FILE) if work_dir else Journal()
    # As for any trained model, only decode.seed decides a sample.
    prompted = PromptedGenerator(model, settings, examples=(), seed=0, journal=journal)
    generator = ChatGenerator(chain.conversation, prompted)
    return LoadedGenerator(generator, model.name, model.precision, prompted.lines_at_once(decoding))
