"""Whether one whole text follows from another, for the guard's checks by inference."""

from rapidfuzz.fuzz import token_set_ratio
from rapidfuzz.process import extract

from harness.metrics.entailment import NliModel
from harness.metrics.faithfulness import support
from harness.metrics.metric import Pairs
from harness.text.sentences import split_sentences

PASSAGE_WORDS = 60


def passage_entailment(pairs: Pairs, model: NliModel, language: str) -> list[float]:
    """Returns the lowest probability that a passage of each second text follows from the first.

    Short sentences are read together, which takes one pass and leaves a pronoun its referent.
    """
    return [min(found, default=1) for found in support(pairs, model, language, _passages)]


def _passages(text: str, language: str) -> list[str]:
    passages: list[str] = []
    for sentence in split_sentences(text, language):
        if passages and len(f"{passages[-1]} {sentence}".split()) <= PASSAGE_WORDS:
            passages[-1] += f" {sentence}"
        else:
            passages.append(sentence)
    return passages


def text_entailment(pairs: Pairs, model: NliModel, language: str) -> list[float]:
    """Returns the probability that each pair's second text follows from its first.

    A pair within the model's limit is read in one piece. A longer pair is read by sentence.
    """
    loaded = model.load()
    encoded = loaded.tokeniser(list(pairs), split_special_tokens=True, verbose=False).input_ids
    short = [p for p, ids in zip(pairs, encoded, strict=True) if len(ids) <= loaded.token_limit()]
    found = dict(zip(short, model.entailment(short, split_hypotheses=False), strict=True))
    return [found[p] if p in found else _by_sentence(*p, model, language) for p in pairs]


def _by_sentence(premise: str, hypothesis: str, model: NliModel, language: str) -> float:
    """Returns the probability of the hypothesis's least supported sentence.

    A small model fails on a long premise. So each sentence is checked against the premise's most
    similar sentence, both alone and with its neighbours, and the higher probability counts.
    """
    given, claims = split_sentences(premise, language) or [""], []
    for sentence in split_sentences(hypothesis, language):
        if sentence not in given:
            nearest, _, at = extract(sentence, given, scorer=token_set_ratio, limit=1)[0]
            claims += [(nearest, sentence), (" ".join(given[max(at - 1, 0) : at + 2]), sentence)]
    found = model.entailment(claims)
    return min(map(max, found[::2], found[1::2]), default=1.0)
