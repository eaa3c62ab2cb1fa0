"""How many sound and wrong rewrites a guard lets through, on validation data.

    python -m benchmarks.guard [EXPERIMENT] [key=value ...] [--lines N] [--tuning]

The guard, its direction and its language are the experiment's. The sound rewrites are people's,
from asset_valid or rsse_tune, and are turned round for embellishing. The wrong ones are made by
rule. Thresholds are chosen with --tuning, which takes other sources than the figures in the docs.
"""

import argparse
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from benchmarks.judgements import Pair, judged
from harness.config.manifest import Direction
from harness.experiments.loading import load_experiment, parse_overrides
from harness.formats.streams import Reading
from harness.guard.checker import RewriteChecker
from harness.metrics.readability import fkgl_rise
from harness.report.tables import Grid, as_markdown
from harness.scoring.inputs import choose_test_set, read_test_set
from harness.stages.splits import find_splits, resolve_language
from harness.store.workspace import Workspace
from harness.text.edits import words_changed
from harness.text.lexicon import is_content_word
from harness.text.words import content_words_gained

VALIDATION_SETS = {"en": "asset_valid", "ru": "rsse_tune"}
BOLD_FROM_WORDS = 4
BOLD, TIMID, WRONG = "bold, by people", "timid, by people", "timid and wrong"
# Every rewrite that is drawn moves the grade level so far, whatever the guard asks for.
GRADES_MOVED = 0.5
# Exchanging two items of a list changes no fact, so some other word must stand between the two.
_BETWEEN = r"( (?!and |or )[a-z]+ (?:[^.]* )?)"
_NAME = r"(?<=[a-z] )([A-Z][a-z]+(?: [A-Z][a-z]+)*)\b"
# What a pattern finds in a sound rewrite is replaced, to make it wrong.
DAMAGE = {
    "numbers swapped": (rf"(?<= )(\d+){_BETWEEN}(?!\1\b)(\d+)\b", r"\3\2\1"),
    "names swapped": (rf"{_NAME}{_BETWEEN}(?!\1\b){_NAME}", r"\3\2\1"),
    "negation lost": (r"\b(?:not|never|не) ", ""),
}

# For two neighbouring words, the content words that some text has between them.
Fillers = dict[tuple[str, str], set[str]]


def find_fillers(texts: Sequence[str], language: str) -> Fillers:
    fillers: Fillers = defaultdict(set)
    for words in map(str.split, texts):
        for before, word, after in zip(words, words[1:], words[2:], strict=False):
            if word.isalpha() and word.islower() and is_content_word(word, language):
                fillers[before, after].add(word)
    return fillers


def with_a_wrong_word(text: str, versions: str, fillers: Fillers, inserts: bool) -> Iterator[str]:
    """Inserts a word or replaces one. The new word fits its neighbours, and no version has it."""
    words = text.split()
    for at in range(1, len(words) - 1):
        end = at if inserts else at + 1
        fitting = fillers[words[at - 1], words[end]]
        unseen = sorted(word for word in fitting if word not in versions)
        if unseen and (inserts or words[at] in fitting):
            yield " ".join([*words[:at], random.Random(text).choice(unseen), *words[end:]])


def rewrites(
    language: str, direction: Direction, lines: int, tuning: bool
) -> dict[str, list[Pair]]:
    """Draws one rewrite of each kind from a source. All move the reading level the right way."""
    choice = choose_test_set(VALIDATION_SETS[language], None, None)
    data = read_test_set(choice, None, None, Reading(), Workspace.open())
    assert data
    items = list(zip(data.sources, data.references, strict=True))
    fillers = find_fillers([text for one, others in items for text in (one, *others)], language)
    is_embellishing, draw = direction == "embellish", random.Random(1)

    def moves(pair: Pair) -> bool:
        return fkgl_rise(*pair, language) * (1 if is_embellishing else -1) >= GRADES_MOVED

    found: dict[str, list[Pair]] = {BOLD: [], TIMID: [], WRONG: []}
    found |= {kind: [] for kind in DAMAGE}
    for hard, easier in draw.sample(items, len(items))[tuning::2]:
        pairs = [(hard, easy) for easy in easier]
        if is_embellishing:
            # Turned round, a simplification that left something out would invent it.
            pairs = [(b, a) for a, b in pairs if abs(content_words_gained(a, b, language)) <= 1]
        source = easier[0] if is_embellishing else hard
        inserts = is_embellishing and len(found[WRONG]) % 2 == 1
        damaged = with_a_wrong_word(source, " ".join([hard, *easier]), fillers, inserts)
        kinds = {
            BOLD: [pair for pair in pairs if words_changed(*pair) >= BOLD_FROM_WORDS],
            TIMID: [pair for pair in pairs if words_changed(*pair) < BOLD_FROM_WORDS],
            WRONG: [(source, t) for t in damaged],
        }
        for kind, own in kinds.items():
            if len(found[kind]) < lines and (moved := list(filter(moves, own))):
                found[kind].append(draw.choice(moved))
        for kind, (pattern, replacement) in DAMAGE.items():
            spoilt = [(a, re.sub(pattern, replacement, b, count=1)) for a, b in pairs]
            moved = [pair for pair in spoilt if pair not in pairs and moves(pair)]
            found[kind] += moved[:1] if len(found[kind]) < lines // 2 else []
    return found


def judged_by_people(tuning: bool) -> dict[str, list[Pair]]:
    """Gives real simplifications by language models and by older systems, as people judged them."""
    found = {}
    for name in ("SimPA errors", "Simplicity-DA"):
        labels = judged(name, tuning)
        moved = [pair for pair in labels if -fkgl_rise(*pair, "en") >= GRADES_MOVED]
        found[f"{name}: sound"] = [pair for pair in moved if labels[pair]]
        found[f"{name}: faulty"] = [pair for pair in moved if not labels[pair]]
    return found


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", nargs="?", default="controlled_embellishment")
    parser.add_argument("overrides", nargs="*")
    parser.add_argument("--lines", type=int, default=100, help="Rewrites of each kind.")
    parser.add_argument("--tuning", action="store_true")
    asked = parser.parse_args(argv)
    experiment = load_experiment(asked.experiment, "cpu", parse_overrides(asked.overrides))
    language = resolve_language(experiment, find_splits(experiment))
    direction = experiment.direction
    checker, rows = RewriteChecker(experiment.guard, language, direction), []
    kinds = rewrites(language, direction, asked.lines, asked.tuning)
    if (language, direction) == ("en", "simplify"):
        kinds |= judged_by_people(asked.tuning)
    for kind, pairs in kinds.items():
        faults = Counter(checker.faults(pairs))
        passed = f"{faults.pop(None, 0)} of {len(pairs)}"
        rows.append([kind, passed, ", ".join(f"{name} {n}" for name, n in faults.most_common())])
    print(as_markdown(Grid(["Rewrites", "Pass", "Stopped by"], rows)))


if __name__ == "__main__":
    main()
