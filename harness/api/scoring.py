"""`harness.score`: any system's output, from lists or files."""

import logging
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from harness.api.own_data import File
from harness.config.manifest import Direction, Language
from harness.config.records import Record, validate
from harness.config.scoring import Scoring
from harness.corpora.archive import Archive
from harness.corpora.catalogue import find_split
from harness.corpora.examples import evaluation_examples
from harness.errors import UserError
from harness.metrics.checks import encoding_of
from harness.metrics.scoring import Scorer, Scores, TestSet
from harness.report.sentences import write_sentence_scores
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


def score(
    output: Text,
    source: Text | None = None,
    refs: Sequence[Text] | File | None = None,
    *,
    test_set: str | None = None,
    lang: str | None = None,
    direction: str | None = None,
    metrics: str | Sequence[str] | None = None,
    sari: str | None = None,
    cased: bool | None = False,
    scorer: str = "harness",
    meaning_model: str | None = None,
    language_model: str | None = None,
    baselines: str | Sequence[str] | None = None,
    allow_encoded: bool = False,
    sentences: File | None = None,
    encoding: str = "utf-8",
    data_dir: File | None = None,
    offline: bool = False,
) -> Scores:
    """Score an output against `source` and `refs`, or on a named `test_set`.

    Each text is a file or a list of lines. `refs` has one text for each set of references, as
    sacrebleu has. `sentences` names a CSV file for the scores of each line.
    """
    settings = scoring_settings(
        metrics=metrics,
        sari=sari,
        cased=cased,
        scorer=scorer,
        meaning_model=meaning_model,
        language_model=language_model,
        baselines=baselines,
    )
    archive = Archive.open(data_dir, offline)
    written = read_text(output, "output", encoding)
    choice = choose_test_set(test_set, lang, direction)
    data = load_test_set(choice, source, refs, encoding, archive)
    if data is None:
        raise UserError("Give the input as --source FILE, or name a test set with --test-set.")
    outputs = fit_output(written, data, allow_encoded)
    if test_set and data.direction:
        log.info("Scoring on %s. --direction chooses which way round.", data.title)
    judge = Scorer(data, settings, archive.offline)
    scores, scored = judge.score_one(outputs)
    if sentences:
        write_sentence_scores(Path(sentences), scored.lines, judge.by_line(scored))
    return scores


def scoring_settings(base: Scoring | None = None, **given: Any) -> Scoring:
    """The base settings, with those that were given."""
    chosen = {key: value for key, value in given.items() if value is not None}
    return validate(Scoring, (base or Scoring()).plain() | chosen, "The options")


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
    archive: Archive,
) -> TestSet | None:
    given = [refs] if isinstance(refs, str | os.PathLike) else list(refs or ())
    if choice.test_set:
        if source is not None or given:
            raise UserError("Give either --test-set, or --source and --refs, but not both.")
        return _named_test_set(choice.test_set, choice, archive)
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


def _named_test_set(name: str, choice: TestSetChoice, archive: Archive) -> TestSet:
    split = find_split(name)
    language = split.corpus.manifest.language or choice.lang or "en"
    if choice.lang not in (None, language):
        raise UserError(f"{name} is in '{language}', not '{choice.lang}'. Leave out --lang.")
    turned = split.is_turned_by(choice.direction)
    examples = evaluation_examples(split.read(archive).examples, turned)
    sources, references = zip(*examples, strict=True)
    direction = choice.direction if turned else split.corpus.manifest.direction
    return TestSet(split.name, language, sources, references, split.corpus.synthetic, direction)
