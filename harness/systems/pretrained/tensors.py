"""Batches in the form that transformers' models read."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from harness.support.errors import UserError
from harness.support.files import stored_lines
from harness.systems.pretrained.segmenter import PretrainedSegmenter
from harness.systems.training.batching import Ids
from harness.systems.training.families import padded


def source_batch(
    sources: Sequence[Ids], segmenter: PretrainedSegmenter, model: Any
) -> dict[str, torch.Tensor]:
    framed = list(map(segmenter.source_frame.around, sources))
    check_positions(max(map(len, framed)), model.config)
    return {
        "input_ids": padded(framed, segmenter.tokeniser.pad_token_id, model.device),
        "attention_mask": padded([[1] * len(row) for row in framed], 0, model.device),
    }


def position_limit(config: Any) -> int | None:
    """Gives the most tokens that the model reads, or None if its positions are relative."""
    return getattr(config, "max_position_embeddings", None)


def output_limit(config: Any, max_length: int) -> int:
    """Gives the most tokens that an output may have. The start token takes one position."""
    return min(max_length, (position_limit(config) or max_length + 1) - 1)


def check_lengths(prepared: Path, segmenter: PretrainedSegmenter, model: Any) -> None:
    """Refuses a line that is too long for the model before training starts."""
    for side, frame in {"src": segmenter.source_frame, "tgt": segmenter.target_frame}.items():
        lines = (line for path in prepared.glob(f"*.{side}") for line in stored_lines(path))
        longest = max(line.count(" ") + 1 for line in lines)
        check_positions(len(frame.around([])) + longest, model.config)


def check_positions(length: int, config: Any) -> None:
    if length > (limit := position_limit(config) or length):
        raise UserError(
            f"A line has {length} subwords, and the model reads at most {limit}. "
            "Lower data.filters.max_subwords, and split any such line of the validation set."
        )
