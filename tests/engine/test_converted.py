from types import SimpleNamespace

from harness.config.schema import Decoding
from harness.engines.ctranslate2 import CTranslate2Decoder, SpecialTokens


def test_the_search_waits_for_its_best_hypothesis_and_ranks_by_merit():
    """With a length penalty of its own, CTranslate2 stops at the first few that end."""
    asked = {}

    def translate_batch(_lines, **options):
        asked.update(options)
        hypotheses = [["a", "</s>"], ["a", "b", "c", "d", "</s>"]]
        return [SimpleNamespace(hypotheses=hypotheses, scores=[-2.0, -3.0])]

    decoder = object.__new__(CTranslate2Decoder)
    decoder._translator = SimpleNamespace(translate_batch=translate_batch)
    decoder._special_tokens, decoder._decoding = SpecialTokens(not_text={"</s>"}), Decoding()
    assert decoder([["a"]]) == [[(["a", "b", "c", "d"], False)]]
    assert asked["length_penalty"] == 0
