"""Dependency trees, from Stanza, spaCy or natasha."""

from collections.abc import Callable, Sequence
from typing import Literal

from harness.errors import UserError
from harness.text import toolkits

ParserName = Literal["stanza", "spacy", "natasha"]
# For each word of a sentence, the position of its head, or -1.
Tree = list[int]
# The trees of each line. A line is parsed on its own, so that none is merged with the next.
Parser = Callable[[Sequence[str]], list[list[Tree]]]

ROOT = -1


def tree_depth(heads: Tree) -> int:
    """The edges on the longest way from a word up to a root.

    A third of natasha's parses are no trees. A way ends at any root, or before it meets itself.
    """
    deepest = 0
    for word in range(len(heads)):
        passed = set()
        while word != ROOT and word not in passed:
            passed.add(word)
            word = heads[word]
        deepest = max(deepest, len(passed) - 1)
    return deepest


def load_parser(name: ParserName, language: str, model: str | None) -> Parser:
    toolkits.check_installed(name)
    return {"stanza": _stanza, "spacy": _spacy, "natasha": _natasha}[name](language, model)


def _stanza(language: str, folder: str | None) -> Parser:
    nlp = toolkits.load_stanza(
        language, folder, "--model", processors="tokenize,pos,lemma,depparse"
    )
    return lambda lines: [
        [[word.head - 1 for word in sentence.words] for sentence in document.sentences]
        for document in nlp.bulk_process(list(lines))
    ]


def _spacy(language: str, model: str | None) -> Parser:
    name = toolkits.spacy_model(model, language)
    nlp = toolkits.load_spacy(name, ["ner", "lemmatizer"], "--model")
    if not nlp.has_pipe("parser"):
        raise UserError(f"spaCy's model '{name}' has no parser. Name another with --model.")
    return lambda lines: [
        [[ROOT if w.head == w else w.head.i - span.start for w in span] for span in document.sents]
        for document in nlp.pipe(lines)
    ]


def _natasha(language: str, model: str | None) -> Parser:
    if language != "ru" or model:
        raise UserError("natasha has one model, for Russian. Give --lang ru, and no --model.")
    from natasha import NewsEmbedding, NewsSyntaxParser
    from razdel import sentenize, tokenize

    parser = NewsSyntaxParser(NewsEmbedding())

    def parse(lines: Sequence[str]) -> list[list[Tree]]:
        split = [
            [[w.text for w in tokenize(s.text)] for s in sentenize(line) if s.text]
            for line in lines
        ]
        parsed = parser.map([words for sentences in split for words in sentences])
        return [
            [[int(word.head_id) - 1 for word in next(parsed).tokens] for _ in sentences]
            for sentences in split
        ]

    return parse
