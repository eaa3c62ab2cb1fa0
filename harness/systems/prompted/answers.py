"""Cleaning a model's answer into a candidate, and detecting refusals and echoed prompts."""

import re
from string import Formatter

from harness.language_models.protocol import Answer
from harness.systems.generation import Candidate
from harness.systems.prompted.settings import Prompted
from harness.text.unicode import squeeze

# An answer that repeats this many consecutive words of the instruction is an echo.
ECHO_WORDS = 6
# Shorter instructions count only as a whole, and only from this length.
SHORTEST_INSTRUCTION = 3
LONGEST_LABEL_WORDS = 3

# Some chat templates write the opening tag themselves. Reasoning that was cut off has no end tag.
_THINKING = r"(?:\w+:)?(?:think(?:ing)?|thought|reasoning)[>\]▷]"
_REASONING = re.compile(
    rf"\A.*(?:[<\[◁]/{_THINKING}|<\|channel\|>final<\|message\|>)"
    rf"|\A\s*(?:[<\[◁]{_THINKING}|<\|channel\|>).*",
    re.DOTALL | re.IGNORECASE,
)
# A server with the wrong chat template passes on the token that ends a turn, and what follows it.
_END_OF_TURN = re.compile(r"<[|｜][^<>\s]+[|｜]>|</s>|<eos>|<end_of_turn>|\[/?INST\]")
_JOINER = "\u2060"
# The model's closing remark on its rewrite, in brackets or from a new line on.
_REMARK = re.compile(
    r"(?:\n[\s*_(-]*|\s[*_]*\()"
    r"((?:note|explanation|changes(?: made)?|примечание|пояснение)[*_]*:)"
    r"|\n\n[\s*_(]*(let me know|i hope (?:this|that)|i(?:['’]ve| have)? "
    r"(?:simplified|replaced|changed|swapped|rewr[oi]t|kept|used))",
    re.IGNORECASE,
)
_PREAMBLE = re.compile(r"\A(sure|certainly|of course|here(['’]s| is)|вот)\b.*:[ *]*\n", re.I)
_QUOTED = re.compile(r'"([^"]*)"|“([^“”]*)”|«([^«»]*)»')
_REFUSAL = re.compile(
    r"\W*((i['’]m|i am) (sorry|afraid)|i apologi[sz]e|sorry|unfortunately)?[,.! ]*(but )?"
    r"(as an ai\b|(i (can['’]t|cannot|can not|won['’]t|will not)"
    r"|(i['’]m|i am) (unable|not able) to)"
    r" (help|assist|comply|fulfil|provide|rewrite|simplify|process|generate|create|do that))"
    r"|\W*((извините|простите|к сожалению)[,.! ]*(но )?)?"
    r"(как (нейросетевая )?языковая модель|я не могу (помочь|выполнить|ответить|обсуждать))",
    re.IGNORECASE,
)
_FIRST_PERSON = re.compile(r"\b(i|me|my|я|мне|меня)\b", re.IGNORECASE)


def as_text(text: str) -> str:
    """Keeps a tokeniser from reading a user's words as the end of a turn, by a word joiner."""
    return _END_OF_TURN.sub(lambda token: f"{token[0][0]}{_JOINER}{token[0][1:]}", text)


def has_begun(answer: Answer) -> bool:
    """Says whether the model got as far as its answer, and did not run out of room before it."""
    if answer.incident == "cut_short":
        return bool(_REASONING.sub("", answer.text).strip())
    return answer.incident != "too_long"


class AnswerReader:
    def __init__(self, settings: Prompted) -> None:
        stretches = [*_fixed_text(settings.system), *_fixed_text(settings.prompt)]
        self._instruction_phrases = {phrase for text in stretches for phrase in _phrases(text)}
        before, _, after = settings.prompt.rpartition("{source}")
        # Such as "Complex:" and "Simple:", where the prompt has them around the input.
        self._input_label = _label(re.split(r"\n|\{examples\}", before)[-1])
        self._output_label = _label(after.rpartition("\n")[2])

    def read(self, answer: Answer, source: str) -> Candidate:
        text, incident = self._tidy(answer.text, source), answer.incident
        if incident in (None, "cut_short", "unspelled"):
            # Text in the first person can be rewritten into words that look like a refusal.
            if _REFUSAL.match(text) and not _FIRST_PERSON.search(source):
                incident = "refused"
            elif self._is_echo(text, source):
                incident = "echoed"
        return Candidate(text, answer.log_probability, incident or (None if text else "empty"))

    def _tidy(self, text: str, source: str) -> str:
        """Removes the model's labels, quotes and markup, unless the input has them too."""
        if _JOINER not in source:
            text = text.replace(_JOINER, "")
        if not _REASONING.search(source):
            text = _REASONING.sub("", text).strip()
        ends = [m for m in _END_OF_TURN.finditer(text) if m[0] not in source]
        ends += [m for m in _REMARK.finditer(text) if _words(m[1] or m[2]) not in _words(source)]
        text = text[: min((end.start() for end in ends if end.start()), default=None)].strip()
        if not source.endswith(":"):
            text = _PREAMBLE.sub("", text).strip() or text
        if self._input_label:  # The model went on to make up another example.
            text = text.partition(f"\n{self._input_label}")[0]
        if not source.startswith(self._output_label):
            text = text.removeprefix(self._output_label)
        text = squeeze(text)
        if (quoted := _QUOTED.fullmatch(text)) and not _QUOTED.match(source):
            return quoted[0][1:-1].strip()
        return text

    def _is_echo(self, text: str, source: str) -> bool:
        written, given = _words(text), _words(source)
        return any(
            phrase in written and phrase not in given for phrase in self._instruction_phrases
        )


def _fixed_text(template: str) -> list[str]:
    return [text for text, *_ in Formatter().parse(template)]


def _label(text: str) -> str:
    is_label = text.strip().endswith(":") and len(text.split()) <= LONGEST_LABEL_WORDS
    return text.strip() if is_label else ""


def _words(text: str) -> str:
    """The words in lower case, with a space on either side of each."""
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])


def _phrases(text: str) -> list[str]:
    words = _words(text).split()
    if (size := min(ECHO_WORDS, len(words))) < SHORTEST_INSTRUCTION:
        return []
    return [_words(" ".join(words[n : n + size])) for n in range(len(words) - size + 1)]
