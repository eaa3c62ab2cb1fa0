"""Fixtures of real models of other libraries, small enough to be made on the spot."""

import json
import shutil
from itertools import islice

import pytest

import harness
from harness.corpora import demo
from harness.runs.saved import open_model
from harness.store.workspace import Workspace
from tests.support import ROOT, write

FEW = list(islice(demo.generate("demo_ru", "train"), 12))
PEOPLE, PLACES, FIRMS = ["Mira Holt", "Tomas", "Ada"], ["Oslo", "New Delhi"], ["Acme", "Globex"]
CHAT_TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m['role'] }}\n{{ m['content'] }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def stored_transformer():
    """Gives the loader of a small Transformer, whose weak outputs vary in length, and lines."""
    folder = shutil.copytree(ROOT / "tests/stored/release_2bd41ac/exported", "model")
    system = open_model(folder, None, Workspace.open(offline=True)).system
    loader = system.loader()
    rows = next(
        (ROOT / "tests/stored/release_2bd41ac/runs").glob("controlled-*/outputs/own_test.txt")
    )
    words = [
        line.replace(".", "").replace(",", "").split()[:8] for line in rows.read_text().splitlines()
    ]
    lines = [["<NbChars_1.2>", *loader.segmenter().segment(line)] for line in words]
    return loader, lines


def train_sentencepiece(path, **ids):
    import sentencepiece

    lines = [text for e in demo.generate("demo_ru", "valid") for text in (e.source, *e.references)]
    with path.open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(lines),
            model_writer=file,
            vocab_size=200,
            hard_vocab_limit=False,
            character_coverage=1,
            minloglevel=2,
            **ids,
        )


@pytest.fixture(scope="session")
def tiny_mbart(models, tmp_path_factory):
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("tiny mbart")
    train_sentencepiece(folder / "sentencepiece.bpe.model")
    tokeniser = transformers.MBartTokenizer.from_pretrained(folder)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    config = transformers.MBartConfig(
        vocab_size=len(tokeniser),
        d_model=48,
        max_position_embeddings=256,
        scale_embedding=True,
        **{f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()},
    )
    torch.manual_seed(0)
    transformers.MBartForConditionalGeneration(config).save_pretrained(folder)
    tokeniser.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_t5(models, tmp_path_factory):
    """Like ruT5 and Flan-T5, it has an output layer of its own."""
    import torch
    import transformers

    folder = tmp_path_factory.mktemp("tiny t5")
    train_sentencepiece(folder / "spiece.model", pad_id=0, eos_id=1, unk_id=2, bos_id=-1)
    tokeniser = transformers.T5Tokenizer.from_pretrained(folder, extra_ids=0)
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 32, "num_layers": 1, "num_heads": 2}
    config = transformers.T5Config(
        vocab_size=len(tokeniser), decoder_start_token_id=0, tie_word_embeddings=False, **sizes
    )
    torch.manual_seed(0)
    model = transformers.T5ForConditionalGeneration(config)
    model.lm_head.weight = torch.nn.Parameter(torch.randn_like(model.lm_head.weight))
    model.save_pretrained(folder)
    tokeniser.save_pretrained(folder)
    return folder


def save_chat_model(folder, kind="llama", template=CHAT_TEMPLATE):
    """Saves a decoder-only model with random weights, whose tokeniser can spell any text."""
    import tokenizers
    import torch
    import transformers

    lines = [text for e in demo.generate("demo_en", "valid") for text in (e.source, *e.references)]
    subwords = tokenizers.ByteLevelBPETokenizer()
    special = ["<|endoftext|>", "<|im_start|>", "<|im_end|>"]
    subwords.train_from_iterator(lines, 500, special_tokens=special, show_progress=False)
    tokeniser = transformers.PreTrainedTokenizerFast(
        tokenizer_object=subwords._tokenizer,
        eos_token=special[0],
        chat_template=template,
        model_input_names=["input_ids", "attention_mask"],
    )
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4}
    if kind != "gpt2":
        sizes |= {"intermediate_size": 64, "num_key_value_heads": 2, "head_dim": 8}
    ids = {"vocab_size": len(tokeniser), "bos_token_id": 0, "eos_token_id": 0}
    config = transformers.AutoConfig.for_model(
        kind, **sizes, **ids, max_position_embeddings=256, initializer_range=0.2
    )
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(config).save_pretrained(folder)
    tokeniser.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def tiny_chat(models, tmp_path_factory):
    return save_chat_model(tmp_path_factory.mktemp("tiny chat"))


@pytest.fixture(scope="session")
def tune_chat(tiny_chat, runs_dir):
    """The shipped experiment with LoRA, with a tiny model on a dozen pairs."""
    parts = {"train": 12, "valid": 3, "test": 3}
    splits = {name: {"generate": "demo_en", "first": count} for name, count in parts.items()}
    settings = {
        "data.corpus": {"language": "en", "direction": "embellish", "splits": splits},
        "pretrained.model": str(tiny_chat),
        "pretrained.learning_rate": 0.02,
        "pretrained.warmup_steps": 1,
        "pretrained.lora.rank": 4,
        "controls.values": "mean",
        "controls.curve_lines": 0,
        "decode.max_length": 8,
        "score.metrics": "sari",
        "train.steps": 4,
        "train.validate_every": 2,
    }

    def run(runs_dir=runs_dir, **overrides):
        dotted = {key.replace("__", "."): value for key, value in overrides.items()}
        name = "lora_simplification"
        return harness.run(name, settings | dotted, profile="demo", runs_dir=runs_dir)

    return run


@pytest.fixture(scope="session")
def tiny_encoder(models, tmp_path_factory):
    """A BERT that knows a few English words."""
    import transformers

    folder = tmp_path_factory.mktemp("tiny bert")
    words = "[PAD] [UNK] [CLS] [SEP] [MASK] the of a is in and .".split()
    write(folder / "vocab.txt", *words)
    transformers.BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.BertConfig(vocab_size=len(words), num_hidden_layers=1, **sizes)
    transformers.BertModel(config).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def fine_tune(tiny_mbart, tmp_path_factory, runs_dir):
    """The paper's own experiment and recipe, with a tiny model on a dozen pairs."""
    folder = tmp_path_factory.mktemp("pairs")
    rows = [f"{source}\t{target}" for source, (target,) in FEW]
    train = write(folder / "train.tsv", "source\ttarget", *rows)
    others = list(demo.generate("demo_ru", "test"))[:4]
    valid = write(folder / "valid.tsv", "source\ttarget", *(f"{s}\t{t}" for s, (t,) in others))
    splits = {"train": {"pairs": str(train)}, "valid": {"pairs": str(valid)}}
    settings = {
        "data.corpus": {"language": "ru", "splits": splits | {"test": splits["valid"]}},
        "pretrained.model": str(tiny_mbart),
        "pretrained.learning_rate": 0.01,
        "pretrained.warmup_steps": 5,
        "pretrained.accumulate": 1,
        "controls.curve_lines": 0,
        "controls.values": "mean",
        "decode.max_length": 60,
        "train.epochs": 4,
        "evaluations": ["test"],
    }

    def run(runs_dir=runs_dir, **overrides):
        dotted = {key.replace("__", "."): value for key, value in overrides.items()}
        name = "ru_mbart_nbchars_levsim"
        return harness.run(name, settings | dotted, profile="paper", runs_dir=runs_dir)

    return run


def train_stanza_tokeniser(folder):
    """A label for each character says whether a word ends there (1), or a sentence (2)."""
    from stanza.models import tokenizer

    text, labels = write(folder / "text", "Ada left."), write(folder / "labels", "001000012")
    files = {
        **dict.fromkeys(["--txt_file", "--dev_txt_file"], text),
        **dict.fromkeys(["--label_file", "--dev_label_file"], labels),
        "--mwt_json_file": write(folder / "mwt.json", "[]"),
        "--save_dir": folder,
    }
    options = "--shorthand en_tiny --lang en --steps 2 --eval_steps 2 --cpu"
    named = [str(word) for pair in files.items() for word in pair]
    tokenizer.main([*options.split(), "--save_name", "tiny.pt", *named])


@pytest.fixture(scope="session")
def stanza_models(models, tmp_path_factory):
    """A real Stanza tagger that has learned twelve sentences by heart, and a poor parser."""
    from stanza.models import lemmatizer, ner_tagger, parser, tagger

    def tagged(text, label):
        marks = ["B", "I"] if label else []
        return [
            {"text": word, "ner": f"{marks[n > 0]}-{label}" if label else "O"}
            for n, word in enumerate(text.split())
        ]

    folder = tmp_path_factory.mktemp("stanza")
    sentences = [
        [(who, "PERSON"), ("left", ""), (firm, "ORG"), ("in", ""), (where, "GPE"), (".", "")]
        for who in PEOPLE
        for firm in FIRMS
        for where in PLACES
    ]
    data = folder / "ner.json"
    data.write_text(json.dumps([[t for part in s for t in tagged(*part)] for s in sentences]))
    options = (
        "--shorthand en_tiny --no_pretrain --no_char --hidden_dim 32 --word_emb_dim 32 "
        "--num_layers 1 --dropout 0 --word_dropout 0 --optim adam --lr 0.01 --max_steps 100 "
        "--eval_interval 100 --cpu --save_name tiny.pt"
    )
    trees = write(
        folder / "trees.conllu",
        "1\tAda\tAda\tPROPN\t_\t_\t2\tnsubj\t_\t_",
        "2\tleft\tleave\tVERB\t_\t_\t0\troot\t_\t_",
        "3\t.\t.\tPUNCT\t_\t_\t2\tpunct\t_\t_",
        "",
    )
    of_trees = " --lang en --max_steps 2 --eval_interval 2 --no_second_optim --augment_nopunct 0"
    for name, trainer, file, more in [
        ("ner", ner_tagger, data, ""),
        ("pos", tagger, trees, of_trees),
        ("depparse", parser, trees, f"{of_trees} --no_checkpoint"),
    ]:
        files = ["--train_file", file, "--eval_file", file, "--save_dir", folder / "en" / name]
        trainer.main([*(options + more).split(), *map(str, files)])
    files = ["--train_file", trees, "--eval_file", trees, "--save_dir", folder / "en" / "lemma"]
    lemmatizer.main(
        [*"--dict_only --shorthand en_tiny --save_name tiny.pt".split(), *map(str, files)]
    )
    train_stanza_tokeniser(folder / "en" / "tokenize")
    packages = {"default": dict.fromkeys(["tokenize", "ner", "pos", "lemma", "depparse"], "tiny")}
    (folder / "resources.json").write_text(
        json.dumps({"en": {"packages": packages, "tokenize": {"tiny": {}}}})
    )
    return str(folder)
