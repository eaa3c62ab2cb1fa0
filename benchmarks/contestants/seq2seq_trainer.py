"""The same fine-tuning by transformers' `Seq2SeqTrainer`, with its grouping by length."""

import tempfile
from pathlib import Path
from typing import Any

import transformers

from benchmarks.contestants.timing import serve
from benchmarks.contestants.trainer import TimedTrainer, one_epoch
from harness.support.files import stored_lines
from harness.systems.kinds import build_system, parse_experiment
from harness.systems.pretrained.segmenter import PretrainedSegmenter


class Trainer(TimedTrainer, transformers.Seq2SeqTrainer):
    pass


def read_pairs(prepared: Path, split: str, segmenter: PretrainedSegmenter) -> Any:
    sides = (stored_lines(prepared / f"{split}.{side}") for side in ("src", "tgt"))
    return [
        {
            "input_ids": segmenter.source_frame.around(segmenter.ids(source.split())),
            "labels": segmenter.target_frame.around(segmenter.ids(target.split())),
        }
        for source, target in zip(*sides, strict=True)
    ]


def main(experiment: dict[str, Any], prepared: str) -> dict[str, Any]:
    settings = parse_experiment(experiment, "the benchmark")
    segmenter = PretrainedSegmenter(Path(prepared))
    train, valid = (read_pairs(Path(prepared), split, segmenter) for split in ("train", "valid"))
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        build_system(settings).settings.model
    )
    collator = transformers.DataCollatorForSeq2Seq(segmenter.tokeniser, model)
    with tempfile.TemporaryDirectory(dir=".") as scratch:
        options = one_epoch(settings, len(valid))
        arguments = transformers.Seq2SeqTrainingArguments(scratch, **options)
        return Trainer(model, arguments, collator, train, valid).measure()


if __name__ == "__main__":
    serve(main)
