"""`decode_t5`, `decode_t5_line` and `decode_bart`: lines per second of a loaded model."""

from functools import partial
from pathlib import Path

from benchmarks import models
from benchmarks.inputs import Inputs, compare_with_stock
from benchmarks.options import Options
from benchmarks.processes import Row, run_in_turns
from harness.config.decoding import Decoding
from harness.systems.decoding import ctranslate2
from harness.systems.pretrained import conversion
from harness.systems.pretrained.segmenter import PretrainedSegmenter

LINES_IN_BATCHES, LINES_ONE_BY_ONE, LINES_IN_A_WIDE_BEAM = 128, 40, 16


def t5_row(singly: bool, options: Options, folder: Path) -> Row:
    name = models.named_or_stand_in(options.t5, "t5")
    count = options.lines or (LINES_ONE_BY_ONE if singly else LINES_IN_BATCHES)
    decoding = Decoding(beam_size=1 if singly else 5, decoder=options.decoder)
    return _row(name, decoding, count, options, folder, spare=2, singly=singly)


def bart_row(options: Options, folder: Path) -> Row:
    name = models.named_or_stand_in(options.bart, "bart")
    decoding = models.EMBELLISHERS_SEARCH.model_copy(update={"decoder": options.decoder})
    return _row(name, decoding, options.lines or LINES_IN_A_WIDE_BEAM, options, folder, spare=1)


def _row(
    name: Path,
    decoding: Decoding,
    count: int,
    options: Options,
    folder: Path,
    spare: int,
    singly: bool = False,
) -> Row:
    """`spare` further lines warm the model up, and `singly` makes a call for each line."""
    model = models.open_folder(name)
    inputs = Inputs(model, count + spare)
    trained, checkpoint = inputs.folders.trained, model.evaluation.checkpoint
    segmenter = PretrainedSegmenter(inputs.folders.prepared)
    special = conversion.special_tokens(trained / checkpoint, segmenter)
    framed = [[*special.before, *pieces, *special.after] for pieces in inputs.subwords]

    def task(lines: list[str] | list[list[str]]) -> dict[str, object]:
        return {"lines": lines[:-spare], "warm_up": lines[-spare:], "singly": singly}

    overrides = {"decode": models.search_settings(decoding)}
    peer = task(framed) | decoding.model_dump(
        include={"beam_size", "n_best", "batch_size", "max_length"}
    )
    peer["device"] = options.device
    setups = {
        "stock": ("generate", peer | {"folder": str(trained / checkpoint)}),
        "harness": ("rewriting", task(inputs.lines) | {"model": str(name), "overrides": overrides}),
    }
    # On a GPU, CTranslate2 would need a CUDA of its own.
    if options.device == "cpu":
        convert = partial(conversion.convert, trained / checkpoint)
        converted = ctranslate2.convert_once(trained, checkpoint, convert)
        own = {"folder": str(converted), "start": special.start}
        setups["ctranslate2"] = ("translate_batch", peer | own)

    def as_text(outputs: list[list[str]]) -> list[str]:
        return inputs.as_text(
            [p for p in pieces if p not in special.not_text] for pieces in outputs
        )

    return compare_with_stock(run_in_turns(setups, folder, options.rounds), inputs.lines, as_text)
