"""Writing a fine-tuned model as a folder that transformers loads from its root."""

import shutil
from pathlib import Path
from typing import Any

from harness.config.decoding import Decoding
from harness.controls.tokens import Values, as_tokens
from harness.support.files import read_json, write_json
from harness.systems.chat.chain import ChatChain
from harness.systems.chat.template import template_variables, with_conversation
from harness.systems.pretrained.segmenter import PretrainedSegmenter
from harness.systems.pretrained.tensors import output_limit
from harness.systems.system import Published
from harness.text.chain import TextChain

_CHAT_EXAMPLE = """\
from transformers import pipeline

rewrite = pipeline("text-generation", model="THIS_FOLDER")
messages = [{{"role": "user", "content": "Your sentence."}}]
print(rewrite(messages, do_sample={sample})[0]["generated_text"][-1]["content"])"""
_CHAT_CONTROLS_EXAMPLE = """

# These are the default control values. A server such as vLLM takes them as chat_template_kwargs.
prompt = rewrite.tokenizer.apply_chat_template(
    messages, tokenize=False, add_generation_prompt=True, {values}
)
options = dict(do_sample={sample}, add_special_tokens=False, return_full_text=False)
print(rewrite(prompt, **options)[0]["generated_text"])"""
_SEQ2SEQ_EXAMPLE = """\
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

tokenizer = AutoTokenizer.from_pretrained("THIS_FOLDER")
model = AutoModelForSeq2SeqLM.from_pretrained("THIS_FOLDER")
inputs = tokenizer({controls}"Your sentence.", return_tensors="pt")
print(tokenizer.decode(model.generate(**inputs)[0], skip_special_tokens=True))"""


def publish(
    model: Any,
    segmenter: ChatChain | PretrainedSegmenter,
    decoding: Decoding,
    values: Values,
    folder: Path,
) -> Published:
    if isinstance(segmenter, ChatChain):
        return _publish_chat(model, segmenter, decoding, values, folder)
    return _publish_seq2seq(model, segmenter, decoding, values, folder)


def _publish_chat(
    model: Any, chain: ChatChain, decoding: Decoding, values: Values, folder: Path
) -> Published:
    tokeniser, conversation = chain.tokeniser, chain.conversation
    tokeniser.chat_template = with_conversation(tokeniser.get_chat_template(), conversation, values)
    # A batch must be padded on the left. Only the tokeniser's first arguments are saved.
    tokeniser.padding_side = tokeniser.init_kwargs["padding_side"] = "left"
    _save(model, tokeniser, _generation_settings(decoding), folder)
    variables = template_variables(conversation, values)
    example = (_CHAT_EXAMPLE + (_CHAT_CONTROLS_EXAMPLE if variables else "")).format(
        sample=decoding.sample, values=", ".join(f"{n}={v!r}" for n, v in variables.items())
    )
    left_behind = ["the cleaning of answers, which removes a model's own labels and quotes"]
    if decoding.block_ngram_repeat:  # transformers would forbid repeating the prompt too.
        left_behind.append("the ban on repeated subwords")
    return Published(example, left_behind)


def _publish_seq2seq(
    model: Any, segmenter: PretrainedSegmenter, decoding: Decoding, values: Values, folder: Path
) -> Published:
    settings = _generation_settings(decoding) | {
        "max_new_tokens": output_limit(model.config, decoding.max_length),
        "no_repeat_ngram_size": decoding.block_ngram_repeat,
    }
    _save(model, segmenter.tokeniser, settings, folder)
    controls = f'"{_control_prefix(segmenter, values)}" + ' if values else ""
    left_behind = ["the placeholders that protect characters which the tokeniser lacks"]
    return Published(_SEQ2SEQ_EXAMPLE.format(controls=controls), left_behind)


def _control_prefix(segmenter: PretrainedSegmenter, values: Values) -> str:
    """Writes the control tokens so that the tokeniser gives the subwords that training had."""
    tokens = as_tokens(values)
    if segmenter.controls:
        return "".join(tokens)
    trained = TextChain(segmenter, controls_as_text=True).encode("Your", (), tokens)[0]
    prefix = " ".join(tokens)
    return prefix if segmenter.tokeniser.tokenize(f"{prefix}Your") == trained else f"{prefix} "


def _generation_settings(decoding: Decoding) -> dict[str, Any]:
    settings: dict[str, Any] = {"max_new_tokens": decoding.max_length, "do_sample": decoding.sample}
    if decoding.sample:
        return settings | decoding.model_dump(include={"temperature", "top_k", "top_p"})
    if decoding.beam_size == 1:
        # vLLM ignores do_sample, and so does the pipeline of transformers 4 when it is false.
        return settings | {"top_k": 1}
    length_penalty = decoding.alpha if decoding.length_penalty == "avg" else 0.0
    return settings | {"num_beams": decoding.beam_size, "length_penalty": length_penalty}


def _save(model: Any, tokeniser: Any, settings: dict[str, Any], folder: Path) -> None:
    model.save_pretrained(folder)
    tokeniser.save_pretrained(folder)
    # transformers would leave out the values that are its defaults, and refuse a greedy top_k.
    path = folder / "generation_config.json"
    write_json(path, read_json(path) | settings)
    _use_names_of_transformers_4(folder)
    for weights in folder.glob("*.safetensors"):  # safetensors lets only their owner read them.
        shutil.copymode(path, weights)


def _use_names_of_transformers_4(folder: Path) -> None:
    """Version 5 reads these too. Without them, version 4 would silently take other positions."""
    config = read_json(folder / "config.json")
    rope = dict(config.get("rope_parameters") or {})
    if "rope_theta" in rope:
        config["rope_theta"] = rope.pop("rope_theta")
        if rope["rope_type"] != "default":
            config["rope_scaling"] = rope
        write_json(folder / "config.json", config)
    tokeniser = read_json(folder / "tokenizer_config.json")
    if isinstance(tokeniser.get("extra_special_tokens"), list):
        tokeniser["additional_special_tokens"] = tokeniser.pop("extra_special_tokens")
    if tokeniser["tokenizer_class"] == "TokenizersBackend":
        tokeniser["tokenizer_class"] = "PreTrainedTokenizerFast"
    write_json(folder / "tokenizer_config.json", tokeniser)
