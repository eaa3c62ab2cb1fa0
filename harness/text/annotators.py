"""Finding the names and numbers in a line: by rule, with spaCy or with Stanza."""

import importlib.util
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from harness.config.schema import Masking
from harness.errors import UserError
from harness.text.tokens import Token, find_tokens

# OntoNotes and CoNLL labels. The others (dates, works of art, ...) are left as text.
ENTITY_TAGS = {
    **dict.fromkeys(["PERSON", "PER"], "PERSON"),
    **dict.fromkeys(["LOCATION", "LOC", "GPE", "FAC"], "LOCATION"),
    **dict.fromkeys(["ORGANIZATION", "ORG"], "ORGANIZATION"),
}
LANGUAGES_THAT_CAPITALISE_NOUNS = {"de", "deu", "ger", "gsw", "lb", "ltz"}
SPACY_MODELS = {"en": "en_core_web_sm"}

# Words that often open a sentence right before a name, and are no part of it.
_OPENERS = frozenset(
    """a an the in on at by for from to of with as after before during since until when while
    although though if because but and or both many most some several other this that these those
    his her its their our my your he she it they we i like unlike under over between among however
    today later then now also each every all no not is was are were did does do
    в во на у с со к по из от до за о об для при после когда если но и а как это""".split()
)
_SENTENCE_ENDS = frozenset(".!?…")


class Mention(NamedTuple):
    """Characters `start` to `end` of a line, which a placeholder stands in for."""

    start: int
    end: int
    tag: str


class Annotator(Protocol):
    def __call__(self, lines: Sequence[str], /) -> list[list[Mention]]:
        """The mentions of each line. Where two overlap, the one listed first counts."""


def load_annotator(masking: Masking, language: str) -> Annotator:
    check_annotator(masking, language)
    match masking.annotator:
        case "none":
            return _find_nothing
        case "rules":
            return lambda lines: [find_by_rule(line) for line in lines]
        case "spacy":
            return SpacyAnnotator(spacy_model(masking, language))
        case "stanza":
            return StanzaAnnotator(language, masking.model)


def check_language(masking: Masking, language: str) -> None:
    if masking.annotator == "rules" and language in LANGUAGES_THAT_CAPITALISE_NOUNS:
        raise UserError(
            f"masking.annotator: 'rules' takes capitalised words for names, and '{language}' "
            "capitalises every noun. Set masking.annotator to none, spacy or stanza."
        )


def check_annotator(masking: Masking, language: str) -> None:
    """Refuse an annotator that cannot work here. Another is never put in its place."""
    check_language(masking, language)
    name = masking.annotator
    if name in ("spacy", "stanza") and importlib.util.find_spec(name) is None:
        raise UserError(
            f"masking.annotator is '{name}', which is not installed. "
            f"Run `pip install {name}`, or set masking.annotator=rules."
        )


def spacy_model(masking: Masking, language: str) -> str:
    return masking.model or SPACY_MODELS.get(language, f"{language}_core_news_sm")


def download_annotator(masking: Masking, language: str) -> None:
    """Bring the annotator's pretrained model, unless it is here or the user supplies it."""
    check_annotator(masking, language)
    try:
        load_annotator(masking, language)
    except UserError as missing:
        if masking.model and Path(masking.model).is_absolute():
            raise
        try:
            if masking.annotator == "stanza":
                import stanza

                stanza.download(language, processors="tokenize,ner", logging_level="WARN")
            else:
                from spacy.cli.download import download

                download(spacy_model(masking, language))
        except (Exception, SystemExit) as error:  # Each library fails in ways of its own.
            raise UserError(f"The download failed ({error}). {missing}") from None


def _find_nothing(lines: Sequence[str]) -> list[list[Mention]]:
    return [[] for _ in lines]


def find_by_rule(line: str) -> list[Mention]:
    """Runs of capitalised words, tagged NAME since rules cannot tell a person from a place."""
    tokens = find_tokens(line)
    return [*_capitalised_runs(tokens), *_numbers(tokens)]


def _numbers(tokens: Iterable[Token]) -> Iterator[Mention]:
    """The rule of WikiLarge's makers: 3.5, 1,000, 1990s and A4 are numbers, 19th is not."""
    for text, start, end in tokens:
        if not text.isalpha():
            digits = sum(map(str.isdecimal, text))
            others = len(text) - digits
            if digits and (others <= 1 or others < len(text) / 4):
                yield Mention(start, end, "NUMBER")


def _capitalised_runs(tokens: Sequence[Token]) -> Iterator[Mention]:
    opens_sentence = True
    index = 0
    while index < len(tokens):
        token = tokens[index]
        last = index
        if _is_capitalised(token) and not (opens_sentence and token.text.lower() in _OPENERS):
            last = _end_of_run(tokens, index)
            # Any word may be capitalised for opening a sentence, so one alone proves nothing.
            if last > index or not opens_sentence or not token.text[1:].islower():
                yield Mention(token.start, tokens[last].end, "NAME")
        if token.text[0].isalnum():
            opens_sentence = False
        elif token.text in _SENTENCE_ENDS:
            opens_sentence = True
        index = last + 1


def _is_capitalised(token: Token) -> bool:
    return token.text[0].isupper() and token.text not in ("I", "Я")


def _end_of_run(tokens: Sequence[Token], index: int) -> int:
    while True:
        here, *ahead = tokens[index : index + 3]
        if ahead and _is_capitalised(ahead[0]):
            index += 1
        elif len(ahead) == 2 and _is_capitalised(ahead[1]) and _links(here, ahead[0]):
            index += 2
        else:
            return index


def _links(word: Token, mark: Token) -> bool:
    """Whether the mark keeps a name going, as in Jean-Paul, John F. Kennedy and St. Louis."""
    abbreviated = len(word.text) == 1 or word.text in ("St", "Mr", "Mrs", "Ms", "Dr", "Mt")
    return word.end == mark.start and (mark.text == "-" or (mark.text == "." and abbreviated))


def _entities_and_numbers(
    tokens: Sequence[Token], entities: Iterable[tuple[int, int, str]]
) -> list[Mention]:
    """Mentions from a tagger's (first token, last token, label) triples."""
    names = [
        Mention(tokens[first].start, tokens[last].end, ENTITY_TAGS[label])
        for first, last, label in entities
        if label in ENTITY_TAGS
    ]
    return [*names, *_numbers(tokens)]


class SpacyAnnotator:
    def __init__(self, model: str) -> None:
        import spacy

        try:
            self._nlp = spacy.load(model, exclude=["parser", "tagger", "lemmatizer"])
        except OSError:
            raise UserError(
                f"spaCy has no model '{model}'. Run `python -m spacy download {model}`, "
                "or give its name or folder as masking.model."
            ) from None

    def __call__(self, lines: Sequence[str]) -> list[list[Mention]]:
        from spacy.tokens import Doc

        tokenised = [find_tokens(line) for line in lines]
        documents = (Doc(self._nlp.vocab, [token.text for token in ts]) for ts in tokenised)
        return [
            _entities_and_numbers(tokens, ((e.start, e.end - 1, e.label_) for e in document.ents))
            for tokens, document in zip(tokenised, self._nlp.pipe(documents), strict=True)
        ]


class StanzaAnnotator:
    def __init__(self, language: str, folder: str | None) -> None:
        import stanza

        try:
            self._nlp: Any = stanza.Pipeline(
                language,
                processors="tokenize,ner",
                tokenize_pretokenized=True,
                download_method=None,
                logging_level="ERROR",
                **({"dir": folder} if folder else {}),
            )
        except (FileNotFoundError, ValueError):
            raise UserError(
                f"Stanza has no entity model for '{language}' in {folder or 'its own folder'}. "
                "Run `harness corpora fetch --for EXPERIMENT` on a machine with internet, "
                "or give the folder of the models as masking.model."
            ) from None

    def __call__(self, lines: Sequence[str]) -> list[list[Mention]]:
        tokenised = [find_tokens(line) for line in lines]
        # One document a line, so that no line is merged with the next. Stanza collapses
        # whitespace, so its character offsets do not fit; its token ids count from 1.
        documents = self._nlp.bulk_process([" ".join(t.text for t in ts) for ts in tokenised])
        return [
            _entities_and_numbers(
                tokens,
                ((e.tokens[0].id[0] - 1, e.tokens[-1].id[0] - 1, e.type) for e in document.ents),
            )
            for tokens, document in zip(tokenised, documents, strict=True)
        ]
