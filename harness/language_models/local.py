"""Prompting an encoder-decoder or a decoder-only model through transformers."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from jinja2 import TemplateError

from harness.config.decoding import Decoding
from harness.config.language_model import ModelAccess
from harness.language_models.drafting import MOST_PROMPT_TOKENS, write_with_drafts
from harness.language_models.prefix import SharedPrefix
from harness.language_models.processors import RepeatBlocker, StopAtBlankLine, first_paragraph
from harness.language_models.protocol import Answer, Keep, Messages, Query, as_plain_text
from harness.language_models.sampler import Sampler
from harness.language_models.scores import Processor, ScoreRecorder
from harness.support.errors import RunError, UserError
from harness.support.gpus import FIRST_GPUS_WITH_BF16, torch_device
from harness.support.huggingface import Hub, import_transformers
from harness.support.machine import has_bf16
from harness.support.out_of_memory import HalvingBatches

transformers = import_transformers()

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_SPECIAL_TOKENS = ("bos_token_id", "eos_token_id", "decoder_start_token_id", "forced_bos_token_id")


def load_pretrained(
    name: str, hub: Hub, precision: str | None = None, section: str = "prompted"
) -> tuple[Any, Any]:
    """Gives the tokeniser and the model. With no precision, the weights stay as they are stored."""
    try:
        files = hub.find(name)
    except UserError as error:
        raise UserError(f"{error} For a server's model, set {section}.server.") from None
    config = files.config()
    is_seq2seq = config.is_encoder_decoder
    kind = "AutoModelForSeq2SeqLM" if is_seq2seq else "AutoModelForCausalLM"
    model = files.model(kind, config, dtype=_dtype(precision, is_seq2seq) if precision else "auto")
    return files.tokeniser(), model


class LocalModel:
    name = "transformers"

    def __init__(
        self, settings: ModelAccess, hub: Hub, loaded: tuple[Any, Any] | None = None
    ) -> None:
        """`loaded` is a tokeniser and a model to use in place of those that `settings` names."""
        self._tokeniser, model = loaded or load_pretrained(
            settings.model, hub, settings.precision, settings.section
        )
        self._section = settings.section
        try:
            self._model = model.to(torch_device()).eval()
        except torch.cuda.OutOfMemoryError:
            raise RunError(
                f"{settings.model} does not fit the GPU. Choose a smaller model, as with --profile "
                f"cpu, or name a server in {settings.section}.server."
            ) from None
        self._prefix = SharedPrefix(self._model)
        self._is_seq2seq = bool(model.config.is_encoder_decoder)
        # A base language model, with no chat template, does not stop after its answer.
        self._only_continues = not (self._is_seq2seq or self._tokeniser.chat_template)
        self.precision = next(name for name, dtype in _DTYPES.items() if dtype == model.dtype)
        special = {name: getattr(model.generation_config, name) for name in _SPECIAL_TOKENS}
        stated = special["eos_token_id"]
        ends = [*(stated if isinstance(stated, list) else [stated]), self._tokeniser.eos_token_id]
        self._ends = [token for token in dict.fromkeys(ends) if token is not None]
        if self._tokeniser.pad_token is None:
            self._tokeniser.pad_token = self._tokeniser.eos_token
        self._stops = {*self._ends, self._tokeniser.pad_token_id}
        # Many models come with a temperature or a repetition penalty. Only `decode` may set them.
        model.generation_config = transformers.GenerationConfig(
            **special | {"eos_token_id": self._ends, "pad_token_id": self._tokeniser.pad_token_id}
        )

    def answer(self, queries: Sequence[Query], decoding: Decoding, keep: Keep) -> None:
        if decoding.length_penalty == "wu" and decoding.beam_size > 1 and not decoding.sample:
            raise UserError("transformers has no length penalty 'wu'. Set it to avg or none.")
        limit = getattr(self._model.config, "max_position_embeddings", None)
        fitting = []
        for query in queries:
            prompt = self._encode(query.messages)
            if limit and len(prompt) + (0 if self._is_seq2seq else decoding.max_length) > limit:
                reason = f"The prompt has {len(prompt)} tokens, and the context {limit}."
                keep(query, [Answer(reason, incident="too_long")])
            else:
                fitting.append((query, prompt))
        fitting.sort(key=lambda entry: -len(entry[1]))
        in_halves = HalvingBatches(
            ("Lower decode.beam_size, choose" if decoding.beam_size > 1 else "Choose")
            + f" a smaller model, or name a server in {self._section}.server."
        )
        # Each sample is a query of its own.
        size = decoding.batch_size if decoding.sample else decoding.lines_per_batch
        for start in range(0, len(fitting), size):
            batch = fitting[start : start + size]
            most = decoding.output_limit(max(query.input_length for query, _ in batch))
            room = limit - (1 if self._is_seq2seq else len(batch[0][1])) if limit else most
            search = decoding.model_copy(update={"max_length": min(most, room)})
            found = in_halves(partial(self._generate, decoding=search), batch)
            for (query, _), answers in zip(batch, found, strict=True):
                if self._tokeniser.unk_token_id in self._ids_of_text(query.source):
                    answers = [a._replace(incident=a.incident or "unspelled") for a in answers]
                keep(query, answers)

    def _ids_of_text(self, text: str) -> list[int]:
        encoded = self._tokeniser(text, add_special_tokens=False, split_special_tokens=True)
        return list(encoded["input_ids"])

    def _encode(self, messages: Messages) -> list[int]:
        tokeniser = self._tokeniser
        if not tokeniser.chat_template:
            return list(tokeniser(as_plain_text(messages))["input_ids"])
        try:
            # A reasoning model would spend all of decode.max_length on thinking.
            text = tokeniser.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except TemplateError as error:
            raise UserError(
                f"The model's chat template refuses the prompt: {error}. If it takes no system "
                "message, move prompted.system into prompted.prompt."
            ) from None
        return list(tokeniser(text, add_special_tokens=False)["input_ids"])

    @torch.inference_mode()
    def _generate(
        self, batch: Sequence[tuple[Query, list[int]]], decoding: Decoding
    ) -> list[list[Answer]]:
        """Answers queries, each of which comes with the tokens of its prompt."""
        queries, prompts = zip(*batch, strict=True)
        shared = self._prefix.update(prompts)
        rests = [prompt[len(shared) :] for prompt in prompts]
        if not self._uses_drafts(rests, decoding):
            return self._search(rests, [query.seed or 0 for query in queries], decoding)
        sources = [self._ids_of_text(query.source) for query in queries]
        found = write_with_drafts(
            self._model, self._prefix, rests, sources, self._stops, decoding.max_length
        )
        return [[self._read(one.tokens, one.log_probabilities)] for one in found]

    def _uses_drafts(self, rests: Sequence[list[int]], decoding: Decoding) -> bool:
        is_greedy = decoding.beam_size == 1 and not (decoding.sample or decoding.block_ngram_repeat)
        return (
            is_greedy
            and self._model.device.type == "cpu"
            and self._prefix.is_usable
            and not self._only_continues
            and sum(map(len, rests)) <= MOST_PROMPT_TOKENS
        )

    def _search(
        self, rests: list[list[int]], seeds: Sequence[int], decoding: Decoding
    ) -> list[list[Answer]]:
        """Calls transformers' `generate`. `rests` are the prompts after their shared prefix."""
        model, side = self._model, "right" if self._is_seq2seq else "left"
        padded = self._tokeniser.pad({"input_ids": rests}, padding_side=side, return_tensors="pt")
        inputs, beams = dict(padded.to(model.device)), 1 if decoding.sample else decoding.beam_size
        if shared := self._prefix.tokens:
            # The padding goes between the prefix and the rest, where the mask hides it.
            front = torch.tensor([shared] * len(rests), device=model.device)
            for name, own in (("input_ids", front), ("attention_mask", torch.ones_like(front))):
                inputs[name] = torch.cat([own, inputs[name]], dim=1)
            inputs |= self._prefix.arguments(len(rests) * beams)
        # The output of `generate` begins with the decoder's start token, or with the prompt.
        start = 1 if self._is_seq2seq else inputs["input_ids"].shape[1]
        processors: list[Processor] = []
        if decoding.block_ngram_repeat:
            processors.append(RepeatBlocker(decoding.block_ngram_repeat, start))
        if decoding.sample:
            processors.append(Sampler(seeds, decoding))
        recorder = ScoreRecorder(processors, beams, start, len(self._ends))
        found = model.generate(
            **inputs,
            **self._search_options(decoding, start),
            logits_processor=transformers.LogitsProcessorList([recorder]),
        )
        answers = list(
            map(self._read, found[:, start:].tolist(), recorder.log_probabilities(found))
        )
        count = len(answers) // len(rests)
        return [answers[first : first + count] for first in range(0, len(answers), count)]

    def _search_options(self, decoding: Decoding, start: int) -> dict[str, Any]:
        options: dict[str, Any] = {"max_new_tokens": decoding.max_length}
        if decoding.beam_size > 1 and not decoding.sample:
            options["length_penalty"] = decoding.alpha if decoding.length_penalty == "avg" else 0.0
            options |= {"num_beams": decoding.beam_size, "num_return_sequences": decoding.n_best}
        if self._only_continues:
            stop = StopAtBlankLine(self._tokeniser, start)
            options["stopping_criteria"] = transformers.StoppingCriteriaList([stop])
        return options

    def _read(self, written: list[int], log_probabilities: list[float]) -> Answer:
        """Turns generated tokens into an answer."""
        end = next((n for n, token in enumerate(written) if token in self._stops), None)
        written = written if end is None else written[: end + 1]
        text = self._tokeniser.decode(
            written[:end], skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        has_ended = end is not None
        if self._only_continues and (paragraph := first_paragraph(text)):
            # What follows the blank line is padding.
            text, has_ended, written = paragraph, True, written[:end]
        score = sum(log_probabilities[: len(written)])
        return Answer(text, score, len(written), None if has_ended else "cut_short")


def _dtype(precision: str, is_seq2seq: bool) -> torch.dtype:
    if precision != "auto":
        return _DTYPES[precision]
    if torch_device().type != "cuda":
        return torch.bfloat16 if has_bf16() else torch.float32
    if torch.cuda.get_device_capability() >= FIRST_GPUS_WITH_BF16:
        return torch.bfloat16
    # T5 and similar models overflow in fp16.
    return torch.float32 if is_seq2seq else torch.float16
