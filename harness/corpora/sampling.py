"""Drawing examples at random, in the same way every time."""

import heapq
import random
from array import array

from harness.corpora.examples import Example
from harness.disk import DiskList

SEED = 1
# Counted from the longest example. Some will be over the limit of subwords, and some just under.
RANKS_BY_LENGTH = (0, 3, 10, 30, 100, 300)


def shuffled(examples: DiskList[Example[str]]) -> DiskList[Example[str]]:
    order = array("q", range(len(examples)))
    random.Random(SEED).shuffle(order)
    return examples.take(order)


def smoke_sample(examples: DiskList[Example[str]], size: int) -> DiskList[Example[str]]:
    """So many examples: a few of the longest, and the rest at random."""
    if len(examples) <= size:
        return examples
    lengths = ((max(map(len, (s, *references))), n) for n, (s, references) in enumerate(examples))
    ranked = heapq.nlargest(RANKS_BY_LENGTH[-1] + 1, lengths)
    longest = [ranked[rank][1] for rank in RANKS_BY_LENGTH if rank < len(ranked)]
    others = random.Random(SEED).sample(range(len(examples)), size)
    return examples.take(sorted(list(dict.fromkeys([*longest, *others]))[:size]))
