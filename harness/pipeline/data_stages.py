"""The stages before training: corpus, annotate and prepare."""

import logging
from collections.abc import Iterator, Sequence
from pathlib import Path

from harness.config.schema import Experiment, Masking
from harness.corpora.archive import Archive
from harness.corpora.catalogue import Split
from harness.corpora.examples import Example, evaluation_examples, training_pairs
from harness.corpora.filters import Pair, select_pairs
from harness.engines.protocol import Engine
from harness.errors import UserError
from harness.files import read_json_lines, write_json, write_json_lines, write_lines
from harness.pipeline.store import Stage, Store
from harness.progress import progress_bar
from harness.text.chain import Annotated, MentionFinder, TextChain
from harness.text.masking import Mention
from harness.text.tokens import is_placeholder

log = logging.getLogger(__name__)

EXAMPLES_FILE = "examples.jsonl"
COUNTS_FILE = "counts.json"
CHAIN_FILE = "chain.json"
EXAMPLES_ANNOTATED_AT_ONCE = 500
# A validation set is never filtered, and attention takes memory by the square of a line's length.
MAX_VALIDATION_SUBWORDS = 2000


def read_examples(folder: Path) -> list[Example[str]]:
    return [Example(row[0], tuple(row[1:])) for row in read_json_lines(folder / EXAMPLES_FILE)]


def read_annotated(folder: Path) -> Iterator[Example[Annotated]]:
    for row in read_json_lines(folder / EXAMPLES_FILE):
        source, *references = (Annotated(text, [Mention(*m) for m in found]) for text, found in row)
        yield Example(source, tuple(references))


def corpus_stage(split: Split, archive: Archive) -> Stage:
    def build(workspace: Path) -> None:
        rows = ([source, *references] for source, references in split.read(archive))
        write_json_lines(workspace / EXAMPLES_FILE, rows)

    return Stage("corpus", 1, split.identity(archive), [], build, split.name)


def annotate_stage(store: Store, corpus: Stage, masking: Masking, language: str) -> Stage:
    def rows() -> Iterator[list[Annotated]]:
        find_mentions = MentionFinder(masking, language)
        examples = read_examples(store.folder(corpus))
        with progress_bar("annotate", len(examples)) as advance:
            for start in range(0, len(examples), EXAMPLES_ANNOTATED_AT_ONCE):
                batch = examples[start : start + EXAMPLES_ANNOTATED_AT_ONCE]
                texts = list(dict.fromkeys(t for e in batch for t in (e.source, *e.references)))
                found = dict(zip(texts, find_mentions(texts), strict=True))
                yield from (
                    [Annotated(t, found[t]) for t in (e.source, *e.references)] for e in batch
                )
                advance(start + len(batch))

    def build(workspace: Path) -> None:
        write_json_lines(workspace / EXAMPLES_FILE, rows())

    # Where patterns overlap their order matters, and a key ignores the order of a mapping.
    settings = masking.plain() | {"patterns": list(masking.patterns.items()), "language": language}
    return Stage("annotate", 1, settings, [corpus], build, f"{corpus.subject}, {masking.annotator}")


def prepare_stage(
    store: Store,
    experiment: Experiment,
    engine: Engine,
    train: tuple[Stage, bool],
    valid: tuple[Stage, bool],
    held_out: Sequence[Stage],
) -> Stage:
    """`train` and `valid` are annotate stages, each with whether it is to be turned round."""
    filters = experiment.data.filters

    def build(workspace: Path) -> None:
        pairs, removed = select_pairs(
            training_pairs(read_annotated(store.folder(train[0])), turned=train[1]),
            (
                sentence
                for stage in held_out
                for source, references in read_examples(store.folder(stage))
                for sentence in (source, *references)
            ),
            filters,
        )
        read = len(pairs) + sum(removed.values())
        _insist_on_pairs(len(pairs), read, removed)
        unsegmented = TextChain()
        tokens = (side for pair in pairs for side in unsegmented.encode_pair(*pair))
        chain = TextChain(engine.learn_segmenter(tokens, workspace))

        encoded = _encode(chain, pairs, filters.max_subwords)
        removed["too_long"] = len(pairs) - len(encoded)
        _insist_on_pairs(len(encoded), read, removed)
        _write_pairs(workspace, "train", encoded)

        examples = evaluation_examples(read_annotated(store.folder(valid[0])), turned=valid[1])
        validation = _encode_validation(chain, examples)
        _write_pairs(workspace, "valid", validation)

        learned = {
            piece for source, _ in encoded for piece in source.split() if is_placeholder(piece)
        }
        write_json(workspace / CHAIN_FILE, {"placeholders": sorted(learned)})
        counts = {"read": read, "removed": removed, "kept": len(encoded), "valid": len(validation)}
        write_json(workspace / COUNTS_FILE, counts)
        log.info("%9skept %s of %s pairs%s", "", f"{len(encoded):,}", f"{read:,}", _list(removed))

    settings = {
        "filters": filters.plain(),
        "subwords": experiment.subwords.plain(),
        "turned": [train[1], valid[1]],
    }
    distinct = sorted({stage.key: stage for stage in held_out}.values(), key=lambda s: s.key)
    return Stage("prepare", 1, settings, [train[0], valid[0], *distinct], build)


def _encode(chain: TextChain, pairs: Sequence[Pair], limit: int) -> list[tuple[str, str]]:
    encoded = (chain.encode_pair(*pair) for pair in pairs)
    return [
        (" ".join(source), " ".join(target))
        for source, target in encoded
        if max(len(source), len(target)) <= limit
    ]


def _encode_validation(
    chain: TextChain, examples: Sequence[Example[Annotated]]
) -> list[tuple[str, str]]:
    """The loss needs one target for each source, and neither side may be empty."""
    encoded = []
    for number, (source, references) in enumerate(examples, 1):
        if source.text and (target := next((r for r in references if r.text), None)):
            if not (fitting := _encode(chain, [(source, target)], MAX_VALIDATION_SUBWORDS)):
                raise UserError(
                    f"Line {number} of the validation set ('{source.text[:40]}…') is over the "
                    f"limit of {MAX_VALIDATION_SUBWORDS:,} subwords. Split it, or take it out."
                )
            encoded += fitting
    if not encoded:
        raise UserError("The validation set has no line with both a source and a reference.")
    return encoded


def _write_pairs(folder: Path, name: str, pairs: Sequence[tuple[str, str]]) -> None:
    write_lines(folder / f"{name}.src", (source for source, _ in pairs))
    write_lines(folder / f"{name}.tgt", (target for _, target in pairs))


def _insist_on_pairs(left: int, read: int, removed: dict[str, int]) -> None:
    if not left:
        raise UserError(
            f"None of the {read:,} training pairs is left{_list(removed)}. Loosen data.filters, "
            "and give validation and test sentences that are not in the training data."
        )


def _list(removed: dict[str, int]) -> str:
    steps = ", ".join(f"{step} {count:,}" for step, count in removed.items() if count)
    return f" (removed: {steps})" if steps else ""
