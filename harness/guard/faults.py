"""The name of each fault that the guard finds, with a clause that completes "The rewrite …".

Users read these clauses, and so does a prompted model that is asked to revise its answer.
"""

from harness.config.manifest import Direction

FAULTS: dict[str, str] = {
    "unmoved": "is no {aim} than the original",
    "reply": "answers the text or comments on it, instead of only rewriting it",
    "fragment": "has an incomplete sentence",
    "placeholder": "drops, adds or repeats a placeholder such as X1",
    "altered_name": "changes the spelling of a name",
    "swapped_number": "swaps two numbers",
    "negation": "drops or adds a negation",
    "invented_entity": "has a name or number that is not in the original",
    "lost_entity": "leaves out a name or number",
    "logic": "changes a word such as not, all, some or may",
    "loop": "repeats itself",
    "doubled_word": "uses a new word twice",
    "non_word": "has a word that does not exist",
    "insertion": "inserts words in too many places",
    "words_lost": "leaves out too many words",
    "meaning": "strays from the meaning of the original",
    "fluency": "does not read naturally",
    "entailment": "does not state the same facts as the original",
    "faithfulness": "changes a fact, or states something that the original does not",
    "coverage": "leaves out something that the original states",
}


def describe_fault(name: str, direction: Direction) -> str:
    return FAULTS[name].format(aim="simpler" if direction == "simplify" else "richer")
