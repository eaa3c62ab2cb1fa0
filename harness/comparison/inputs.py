"""Reading the texts that a user gives for scoring: outputs, sources and references."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from harness.config.manifest import Direction, Language
from harness.config.records import Record, validate
from harness.corpora.catalogue import find_split
from harness.corpora.data_files import DataFiles
from harness.corpora.examples import evaluation_examples
from harness.corpora.own_files import File
from harness.errors import UserError
from harness.metrics.checks import encoding_of
from harness.metrics.scoring import TestSet
from harness.text.lines import checked_lines, filled_length, fit_length, read_lines, squeeze

log = logging.getLogger(__name__)

# A file, or its lines.
Text = File | Sequence[str]


class Stream(NamedTuple):
    name: str
    lines: list[str]


class TestSetChoice(Record):
    __test__ = False  # Not for pytest to collect.

    test_set: str | None = None
    lang: Language | None = None
    direction: Direction | None = None


def choose_test_set(name: str | None, lang: str | None, direction: str | None) -> TestSetChoice:
    options = {"test_set": name, "lang": lang, "direction": direction}
    return validate(TestSetChoice, options, "The options")


def read_text(text: Text, name: str, encoding: str) -> Stream:
    if isinstance(text, str | os.PathLike):
        return Stream(str(text), [squeeze(line) for line in read_lines(Path(text), encoding)])
    return Stream(name, [squeeze(line) for line in checked_lines(text, name)])


def load_test_set(
    choice: TestSetChoice,
    source: Text | None,
    refs: Sequence[Text] | File | None,
    encoding: str,
    data_files: DataFiles,
) -> TestSet | None:
    """Gives the named test set or the user's own, and None if they gave neither."""
    given = [refs] if isinstance(refs, str | os.PathLike) else list(refs or ())
    if choice.test_set:
        if source is not None or given:
            raise UserError("Give either --test-set, or --source and --refs, but not both.")
        return _named_test_set(choice.test_set, choice, data_files)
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
    streams = [read_text(source, "source", encoding)]
    streams += [read_text(text, f"refs[{n}]", encoding) for n, text in enumerate(given)]
    length = filled_length(streams[0].lines)
    if not length:
        raise UserError(f"There is no text in {streams[0].name}.")
    sources, *references = (fit_length(s.lines, s.name, length, streams[0].name) for s in streams)
    for stream, lines in zip(streams[1:], references, strict=True):
        if lines == sources:
            log.warning("The reference %s is the same as the source.", stream.name)
    by_line = list(zip(*references, strict=True)) or [() for _ in sources]
    return TestSet(
        streams[0].name, choice.lang or "en", sources, by_line, direction=choice.direction
    )


def fit_output(output: Stream, test_set: TestSet, allow_encoded: bool) -> Sequence[str]:
    """Gives one output for each source, once sure that the text is not masked or segmented."""
    lines = fit_length(output.lines, output.name, len(test_set.sources), test_set.name)
    references = [text for texts in test_set.references for text in texts]
    texts = {output.name: lines, test_set.name: test_set.sources, "A reference": references}
    for name, text in texts.items():
        if not allow_encoded and (encoded := encoding_of(text)):
            kind, number = encoded
            raise UserError(
                f"{name} is still {kind}, as in '{text[number - 1][:80]}', which distorts every "
                "score. Restore ordinary text, or add --allow-encoded to score it as it is."
            )
    return lines


def _named_test_set(name: str, choice: TestSetChoice, data_files: DataFiles) -> TestSet:
    split = find_split(name)
    language = split.corpus.manifest.language or choice.lang or "en"
    if choice.lang not in (None, language):
        raise UserError(f"{name} is in '{language}', not '{choice.lang}'. Leave out --lang.")
    swapped = split.is_swapped_for(choice.direction)
    contents = split.read(data_files)
    sources, references = zip(*evaluation_examples(contents.examples, swapped), strict=True)
    direction = choice.direction if swapped else split.corpus.manifest.direction
    test_set = TestSet(split.name, language, sources, references, split.corpus.synthetic, direction)
    return test_set.with_items(contents.evaluation_items(len(sources), swapped))
