"""Decoding with CTranslate2, which needs no torch once a model is converted."""

import ctypes
import logging
import shutil
import tempfile
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from harness.config.schema import Decoding
from harness.engines.protocol import Candidate
from harness.errors import UserError
from harness.gpus import has_gpu
from harness.machine import usable_threads

log = logging.getLogger(__name__)

NAME = "ctranslate2"
# CTranslate2 loads it at its first product on a card. A torch for CUDA 13 does not bring it.
CUBLAS = "libcublas.so.12"
# With so many to choose from, it agrees best with OpenNMT-py.
BEAMS_OF_HYPOTHESES = 2


class Conventions(NamedTuple):
    """What a model reads around its input, what it starts from, and what it may write."""

    before: Sequence[str] = ()
    after: Sequence[str] = ()
    start: Sequence[str] = ()
    end: str = "</s>"
    not_text: Collection[str] = ()
    banned: Collection[str] = ()


def is_wanted(decoding: Decoding, obstacle: str | None) -> bool:
    """`obstacle` is why CTranslate2 cannot do this work, if it cannot."""
    if decoding.decoder == NAME or decoding.precision == "int8":
        if obstacle:
            raise UserError(
                f"CTranslate2 cannot take this model: {obstacle}. Ask for neither it nor int8."
            )
        return True
    # On a card it needs a CUDA of its own, which may not be torch's.
    return decoding.decoder == "auto" and not obstacle and not has_gpu()


def folder_of(trained: Path, checkpoint: str) -> Path:
    return trained / f"{checkpoint}.{NAME}"


def convert_once(folder: Path, convert: Callable[[Path], None]) -> Path:
    if not folder.is_dir():
        scratch = Path(tempfile.mkdtemp(dir=folder.parent, prefix=".converting"))
        try:
            convert(scratch / "model")
            # Another process may have been quicker.
            with suppress(OSError):
                (scratch / "model").rename(folder)
        finally:
            shutil.rmtree(scratch)
    return folder


def _has_cublas() -> bool:
    try:
        ctypes.CDLL(CUBLAS)
    except OSError:
        log.warning("CTranslate2 decodes on the CPU, since it needs %s to use the GPU.", CUBLAS)
        return False
    return True


class ConvertedDecoder:
    name = NAME

    def __init__(self, folder: Path, conventions: Conventions, decoding: Decoding) -> None:
        import ctranslate2

        on_gpu = has_gpu() and _has_cublas() and ctranslate2.get_cuda_device_count() > 0
        load = partial(
            ctranslate2.Translator,
            str(folder),
            device="cuda" if on_gpu else "cpu",
            compute_type={"fp32": "float32", "int8": "int8"}[decoding.precision],
            # A batch for each core is quicker than every core on one batch.
            inter_threads=1 if on_gpu else usable_threads(),
            intra_threads=1,
        )
        # It sets OpenMP's count for the thread that loads it, which would slow torch there.
        with ThreadPoolExecutor(1) as aside:
            self._translator = aside.submit(load).result()
        self._conventions = conventions
        self._decoding = decoding

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Candidate]]:
        rules, decoding = self._conventions, self._decoding
        patience = BEAMS_OF_HYPOTHESES if decoding.beam_size > 1 else 1
        results = self._translator.translate_batch(
            [[*rules.before, *line, *rules.after] for line in lines],
            target_prefix=[list(rules.start)] * len(lines) if rules.start else None,
            max_batch_size=decoding.batch_size,
            beam_size=decoding.beam_size,
            # Given a length penalty, it stops once a beam's worth of hypotheses has ended, which
            # poor ones that skip words do first. Without one it waits for the best, as OpenNMT-py
            # does. So the penalty is applied afterwards.
            length_penalty=0,
            patience=patience,
            num_hypotheses=patience * decoding.beam_size,
            return_scores=decoding.beam_size > 1,
            no_repeat_ngram_size=decoding.block_ngram_repeat,
            max_decoding_length=decoding.max_length,
            min_decoding_length=0,
            max_input_length=0,  # By default it cuts inputs short.
            disable_unk=True,
            suppress_sequences=[[piece] for piece in rules.banned],
            return_end_token=True,
        )
        return list(map(self._candidates, results))

    def _candidates(self, result: Any) -> list[Candidate]:
        rules, decoding = self._conventions, self._decoding
        scored = zip(result.hypotheses, result.scores or [0], strict=True)
        ranked = sorted(scored, key=lambda found: -decoding.merit(found[1], len(found[0])))
        return [
            Candidate([p for p in pieces if p not in rules.not_text], rules.end not in pieces)
            for pieces, _ in ranked[: decoding.n_best]
        ]
