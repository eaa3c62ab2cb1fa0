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

from harness.config.decoding import HALF_DTYPES, Decoding
from harness.store.checksums import find_damage, record_checksums
from harness.support.errors import UserError
from harness.support.gpus import has_gpu
from harness.support.machine import usable_threads
from harness.systems.decoding.batches import decode_in_batches
from harness.systems.protocol import Hypothesis

log = logging.getLogger(__name__)

NAME = "ctranslate2"
# CTranslate2 needs this library on a GPU, and a torch built for CUDA 13 does not install it.
CUBLAS = "libcublas.so.12"
# The search ends once this many times `beam_size` hypotheses have ended. This value makes it agree
# best with OpenNMT-py's search.
PATIENCE = 2


class SpecialTokens(NamedTuple):
    """The tokens around an input, those that start and end an output, and those never written."""

    before: Sequence[str] = ()
    after: Sequence[str] = ()
    start: Sequence[str] = ()
    end: str = "</s>"
    not_text: Collection[str] = ()
    banned: Collection[str] = ()


def convert_once(trained: Path, checkpoint: str, convert: Callable[[Path], None]) -> Path:
    """Gives the folder of the converted checkpoint, which `convert` writes if it is missing."""
    folder = trained / f"{checkpoint}.{NAME}"
    if damage := find_damage(folder):
        log.warning("%s, so the model is converted again.", damage)
        shutil.rmtree(folder, ignore_errors=True)
    if not folder.is_dir():
        scratch = Path(tempfile.mkdtemp(dir=folder.parent, prefix=".converting"))
        try:
            convert(scratch / "model")
            record_checksums(scratch / "model")
            # Another process may have converted it in the meantime.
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


class CTranslate2Decoder:
    name = NAME

    def __init__(self, folder: Path, special_tokens: SpecialTokens, decoding: Decoding) -> None:
        import ctranslate2

        on_gpu = has_gpu() and _has_cublas() and ctranslate2.get_cuda_device_count() > 0
        device, self._workers = ("cuda", 1) if on_gpu else ("cpu", usable_threads())
        half = HALF_DTYPES.get(decoding.precision)
        if half and half not in ctranslate2.get_supported_compute_types(device):
            raise UserError(
                f"CTranslate2 has no {decoding.precision} on this {'GPU' if on_gpu else 'CPU'}. "
                "Set decode.precision to fp32 or int8."
            )
        load = partial(
            ctranslate2.Translator,
            str(folder),
            device=device,
            compute_type=half or {"fp32": "float32", "int8": "int8"}[decoding.precision],
            # A batch for each core is quicker than every core on one batch.
            inter_threads=self._workers,
            intra_threads=1,
        )
        # Loading sets the calling thread's number of OpenMP threads, which would slow torch down.
        with ThreadPoolExecutor(1) as aside:
            self._translator = aside.submit(load).result()
        self._special_tokens = special_tokens
        self._decoding = decoding

    def __call__(self, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        pool = ThreadPoolExecutor(self._workers)
        try:
            return decode_in_batches(self._decode, lines, self._decoding, apply=pool.map)
        finally:
            pool.shutdown(cancel_futures=True)

    def _decode(self, limit: int, lines: Sequence[Sequence[str]]) -> list[list[Hypothesis]]:
        special, decoding = self._special_tokens, self._decoding
        patience = PATIENCE if decoding.beam_size > 1 else 1
        results = self._translator.translate_batch(
            [[*special.before, *line, *special.after] for line in lines],
            target_prefix=[list(special.start)] * len(lines) if special.start else None,
            beam_size=decoding.beam_size,
            # With a length penalty, CTranslate2 stops once `beam_size` hypotheses have ended, and
            # poor ones that skip words end first. Without one it waits for the best, as OpenNMT-py
            # does. So we apply the penalty afterwards.
            length_penalty=0,
            patience=patience,
            num_hypotheses=patience * decoding.beam_size,
            return_scores=True,
            no_repeat_ngram_size=decoding.block_ngram_repeat,
            max_decoding_length=limit,
            min_decoding_length=0,
            max_input_length=0,  # The default truncates long inputs.
            disable_unk=True,
            suppress_sequences=[[piece] for piece in special.banned],
            return_end_token=True,
        )
        return list(map(self._hypotheses, results))

    def _hypotheses(self, result: Any) -> list[Hypothesis]:
        special, decoding = self._special_tokens, self._decoding
        scored = zip(result.hypotheses, result.scores, strict=True)
        ranked = sorted(scored, key=lambda one: -one[1] / decoding.length_normaliser(len(one[0])))
        return [
            Hypothesis(
                [p for p in pieces if p not in special.not_text], special.end not in pieces, score
            )
            for pieces, score in ranked[: decoding.n_best]
        ]
