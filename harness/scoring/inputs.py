"""Reads and checks the texts that a user gives for scoring: outputs, sources and references."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace

from harness.config.manifest import Direction, Language
from harness.config.records import Record, validate
from harness.corpora.catalogue import find_split
from harness.corpora.examples import evaluation_examples, level_if_any
from harness.corpora.own_files import File
from harness.formats.columns import LEVEL_COLUMN, OUTPUT, SOURCE, TARGET
from harness.formats.layouts import are_numbered
from harness.formats.lines import filled_length
from harness.formats.order import OrderCheck
from harness.formats.streams import Reading, Stream, Text, read_streams
from harness.scoring.echoed_prompts import refuse_prompts
from harness.scoring.input_validation import encoding_of
from harness.scoring.joining import in_order_of
from harness.scoring.scorer import TestSet
from harness.store.workspace import Workspace
from harness.support.errors import UserError
from harness.text.unicode import squeeze

log = logging.getLogger(__name__)

# Alternative references are together far longer than their input, and repeat each other's words.
# The sentences of one text stay under this length ratio, and above this share of distinct words.
SENTENCES_LENGTH, SENTENCES_DISTINCT = 1.4, 0.7


class TestSetChoice(Record):
    """The name, language and direction of a test set, as far as the user gave them."""

    __test__ = False  # Not for pytest to collect.

    test_set: str | None = None
    lang: Language | None = None
    direction: Direction | None = None


def choose_test_set(name: str | None, lang: str | None, direction: str | None) -> TestSetChoice:
    options = {"test_set": name, "lang": lang, "direction": direction}
    return validate(TestSetChoice, options, "The options")


def read_output(text: Text, name: str, reading: Reading) -> Stream:
    return read_streams(text, name, OUTPUT, reading)[0]


def read_test_set(
    choice: TestSetChoice,
    source: Text | None,
    refs: Sequence[Text] | File | None,
    reading: Reading,
    workspace: Workspace,
) -> TestSet | None:
    """Gives the named test set or the user's own, and None if they gave neither."""
    given = [refs] if isinstance(refs, str | os.PathLike) else list(refs or ())
    if source is None and (reading.source_column or reading.target_column):
        raise UserError("--source-column and --target-column name the columns of --source. Add it.")
    if choice.test_set:
        if source is not None or given:
            raise UserError("Give either --test-set, or --source and --refs, but not both.")
        return _named_test_set(choice.test_set, choice, workspace)
    if source is None:
        if given or choice.lang or choice.direction:
            raise UserError(
                "--refs, --lang and --direction go with --source, the input that was rewritten."
            )
        return None
    if not isinstance(source, str | os.PathLike) and any(
        isinstance(text, str) and not os.path.exists(text) for text in given
    ):
        raise UserError("refs takes a file or a list of lines for each set, as in refs=[lines].")
    return read_own_test_set(source, given, reading, choice)


def read_own_test_set(
    source: Text, refs: Sequence[Text], reading: Reading, choice: TestSetChoice
) -> TestSet:
    """Reads the user's sources, and matches each set of references to them."""
    (inputs,) = read_streams(source, "source", SOURCE, reading)
    # The column of references may be in the file of sources.
    streams = [
        stream
        for n, text in enumerate(refs or ([source] if reading.target_column else []))
        for stream in read_streams(text, f"refs[{n}]", TARGET, reading)
    ]
    for stream in (inputs, *streams):
        _refuse_layout(stream)
    length = filled_length(inputs.lines)
    if not length:
        raise UserError(f"There is no text in {inputs.name}.")
    sources, ids = inputs.lines[:length], inputs.ids[:length]
    levels = [level_if_any(cell, inputs.name) for cell in inputs.columns.get(LEVEL_COLUMN, ())]
    bare = TestSet(
        inputs.name,
        choice.lang or "en",
        sources,
        [()] * length,
        direction=choice.direction,
        ids=ids,
        levels=levels[:length] if any(levels) else (),
        columns={name: values[:length] for name, values in inputs.columns.items()},
    )
    references: list[list[str]] = [[] for _ in sources]
    order = OrderCheck(sources)
    for stream in streams:
        lines = in_order_of(bare, stream)
        if not reading.allow_misaligned:
            order.refuse_disorder(lines, stream.name, allow_swaps=True)
        if list(lines) == sources:
            log.warning("The reference %s is the same as the source.", stream.name)
        for own, line in zip(references, lines, strict=True):
            if line or not stream.has_gaps:
                own.append(line)
    if not reading.lists and (listed := next((s for s in streams if s.is_from_lists), None)):
        _refuse_ambiguous_lists(listed.name, sources, references)
    return replace(bare, references=list(map(tuple, references)))


def _refuse_ambiguous_lists(name: str, sources: Sequence[str], lists: Sequence[list[str]]) -> None:
    """Refuses lists in the place of references if they may be the sentences of one text."""

    def is_one_text(source: str, texts: Sequence[str]) -> bool:
        words = [word for text in texts for word in set(text.lower().split())]
        is_short = sum(map(len, texts)) < SENTENCES_LENGTH * len(source)
        return is_short and len(set(words)) > SENTENCES_DISTINCT * len(words)

    rows = list(zip(sources, lists, strict=True))
    votes = [is_one_text(source, texts) for source, texts in rows if len(texts) > 1]
    has_an_empty_list = any(source and not texts for source, texts in rows)
    if has_an_empty_list or 2 * sum(votes) > len(votes):
        cause = "some are empty" if has_an_empty_list else "most read like the parts of one text"
        raise UserError(
            f"{name} has lists in place of references, and {cause}. If a list holds the sentences "
            "of one reference, add --lists sentences. If each of its texts is a whole reference, "
            "add --lists references."
        )


def _refuse_layout(stream: Stream, remedy: str = "") -> None:
    if stream.layout:
        raise UserError(
            f"{stream.name} holds {stream.layout}, not plain text. Put one text on each line, "
            f"or give a table with a header, or JSON Lines.{remedy}"
        )


def fit_output(output: Stream, test_set: TestSet, reading: Reading) -> Sequence[str]:
    """Gives one output for each source, after checking that they are plain text and in order."""
    if not reading.allow_encoded:
        if are_numbered(output.lines) and not are_numbered(test_set.sources):
            output = output._replace(layout=output.layout or "numbered lines")
        _refuse_layout(output, " To score the lines as they are, add --allow-encoded.")
    lines = in_order_of(test_set, output)
    if not reading.allow_encoded:
        _refuse_encoded(lines, output.name, test_set)
        refuse_prompts(lines, list(map(squeeze, test_set.sources)), output.name)
    if not reading.allow_misaligned:
        OrderCheck(test_set.sources).refuse_disorder(lines, output.name)
    if all(line in texts for line, texts in zip(lines, test_set.references, strict=True)):
        log.warning("Every output in %s is one of its own references.", output.name)
    return lines


def _refuse_encoded(lines: Sequence[str], output_name: str, test_set: TestSet) -> None:
    references = [text for texts in test_set.references for text in texts]
    texts = {output_name: lines, test_set.name: test_set.sources, "A reference": references}
    for name, text in texts.items():
        if encoded := encoding_of(text, test_set.sources):
            kind, number = encoded
            raise UserError(
                f"{name} is still {kind}, as in '{text[number - 1][:80]}', which distorts every "
                "score. Restore ordinary text, or add --allow-encoded to score it as it is."
            )


def _named_test_set(name: str, choice: TestSetChoice, workspace: Workspace) -> TestSet:
    split = find_split(name)
    language = split.corpus.manifest.language or choice.lang or "en"
    if choice.lang not in (None, language):
        raise UserError(f"{name} is in '{language}', not '{choice.lang}'. Leave out --lang.")
    swapped = split.is_swapped_for(choice.direction)
    contents = split.read(workspace)
    sources, references = zip(*evaluation_examples(contents.examples, swapped), strict=True)
    direction = choice.direction if swapped else split.corpus.manifest.direction
    test_set = TestSet(split.name, language, sources, references, split.corpus.synthetic, direction)
    return test_set.with_items(contents.evaluation_items(len(sources), swapped))
