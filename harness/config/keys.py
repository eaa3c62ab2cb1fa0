"""Which settings go into the key of a stage, such that adding an option moves no user's keys.

A key that moves makes users train again. So a later option is hashed only when it differs from
the value that gives the earlier behaviour. Record that value in `ADDED_LATER`: then a change of
the option's default changes the key, as it must.
"""

from typing import Any

from harness.config.records import Record

# The fields of the first release, which every key holds whatever their values.
ALWAYS_HASHED = {
    "Augmentation": "copies pruned",
    "Cleaning": """min_tokens min_alignment max_alignment drop_copies min_similarity max_similarity
        harder_source max_level max_words_added max_words_lost min_fkgl_rise drop_new_entities""",
    "Decoding": """beam_size n_best choose guard batch_size max_length length_penalty alpha
        block_ngram_repeat decoder precision""",
    "Editing": "reword learning_rate weight_decay",
    "Filters": "max_subwords",
    "Guard": """min_shift min_meaning max_surprise max_insertions max_words_lost min_entailment
        meaning_model language_model entailment_model""",
    "Masking": "annotator model patterns",
    "ModelAccess": "model server precision request concurrency timeout retries",
    "Parsing": "annotator model",
    "Pretrained": """model language_code config freeze_embeddings learning_rate warmup_steps
        decay_steps adam_betas adam_epsilon weight_decay max_grad_norm label_smoothing batch_tokens
        batch_sentences accumulate""",
    "Prompted": "prompt system shots example draw_per_input level",
    "Scoring": "metrics sari cased scorer meaning_model language_model baselines",
    "Search": "trials lines max_entities_invented max_repetition min_compression_ratio",
    "Subwords": "size",
    "Training": """steps epochs copy_steps start_from validate_every keep_checkpoints criterion
        patience average precision tuned""",
}
ADDED_LATER: dict[str, dict[str, Any]] = {
    "Augmentation": {"reversed": False},
    "Decoding": {
        "beam_margin": 3,
        "mbr_metric": "chrf",
        "rerankers": (),
        "ensemble": (),
        "sample": False,
        "temperature": 1,
        "top_k": 0,
        "top_p": 1,
        "seed": 1,
        "revisions": 0,
    },
    "Filters": {"keep_if": ()},
    "Guard": {
        "version": 1,
        "surprise_per_word": 0,
        "skip_rules": (),
        "min_faithfulness": None,
        "min_coverage": None,
        "faithfulness_model": None,
    },
    "Pretrained": {"instruction": None, "lora": None},
    "Prompted": {"examples": (), "revision": "{prompt}\nThe last rewrite {reason}. Do better."},
    "Training": {"criterion_lines": 500},
    "Scoring": {
        "bertscore_model": None,
        "bertscore_layer": None,
        "cefr_models": (),
        "judge": None,
        "meaningbert_model": "davebulaval/MeaningBERT",
        "sle_model": "liamcripwell/sle-base",
        "faithfulness_model": None,
    },
}
# These change how the work is spread over the machine, and not what is computed.
NEVER_HASHED = {"Pretrained": "gradient_checkpointing", "Training": "devices"}


def key_settings(section: Record) -> dict[str, Any]:
    """The settings of a section of an experiment, as a stage's key hashes them."""
    owners = [owner.__name__ for owner in type(section).__mro__]
    always = {name for owner in owners for name in ALWAYS_HASHED.get(owner, "").split()}
    neutral = {name: field.default for name, field in type(section).model_fields.items()}
    neutral |= {name: v for owner in owners for name, v in ADDED_LATER.get(owner, {}).items()}
    hashed = {name for name, value in section if name in always or value != neutral[name]}
    hashed -= {name for owner in owners for name in NEVER_HASHED.get(owner, "").split()}
    return section.model_dump(mode="json", include=hashed)
