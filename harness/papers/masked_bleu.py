"""BLEU against the input on text as the embellishment paper shows it: masked and tokenised."""

from sacrebleu import corpus_bleu

from harness.runs.run import Run
from harness.text.chain import Annotated, MentionFinder, TextChain
from harness.text.tokens import JOINER


def masked_bleu_source(run: Run, evaluation: str) -> float:
    test_set, chain = run.test_set(evaluation), TextChain()
    mentions = MentionFinder(run.experiment.masking, test_set.language)(test_set.sources)
    pairs = (
        chain.encode_pair(Annotated(source, found), Annotated(output, []))
        for source, found, output in zip(
            test_set.sources, mentions, run.outputs(evaluation), strict=True
        )
    )
    sources, outputs = (
        [" ".join(tokens).replace(JOINER, "") for tokens in side]
        for side in zip(*pairs, strict=True)
    )
    return corpus_bleu(outputs, [sources], tokenize="none", force=True).score
