"""Fixtures: folders of tiny, randomly initialised encoders, built without a network.

All but `tiny_english_bert` can read both sample datasets.
"""

import csv
import json
import string
from importlib.resources import files
from pathlib import Path

import pytest

WIDTH = 32
POSITIONS = 128
_SIZES = {"hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 4}


def _sample(language):
    path = files("nlprepro.common.data") / "sample" / f"{language}.csv"
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [row["text"] for row in csv.DictReader(file)]


def _word_pieces(texts, *, strip_accents):
    """Every word of the texts is whole, and any other word can be spelled from their letters."""
    from transformers import BertTokenizer

    backend = BertTokenizer(strip_accents=strip_accents).backend_tokenizer
    text = backend.normalizer.normalize_str(" ".join(texts))
    words = {word for word, _ in backend.pre_tokenizer.pre_tokenize_str(text)}
    letters = set("".join(words) + string.ascii_lowercase + string.digits + string.punctuation)
    if strip_accents:  # English BERT has the jamo that stripping leaves of Hangul
        letters |= set(map(chr, range(0x1100, 0x11C3)))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces += sorted(words | letters | {"##" + letter for letter in letters})
    return BertTokenizer({piece: i for i, piece in enumerate(pieces)}, strip_accents=strip_accents)


def _byte_pairs(texts):
    from tokenizers import ByteLevelBPETokenizer
    from transformers import RobertaTokenizer

    trained = ByteLevelBPETokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]
    # A word is learned both with and without the space before it.
    words = [word for text in texts for word in text.split()]
    trained.train_from_iterator(texts + words, 6000, special_tokens=special, show_progress=False)
    model = json.loads(trained.to_str())["model"]
    return RobertaTokenizer(model["vocab"], list(map(tuple, model["merges"])))


def _save(factory, name, family, tokenizer, **settings):
    from transformers import AutoConfig, AutoModel

    from nlprepro.common.encoder.pretrained import save_pretrained
    from nlprepro.common.training.seeding import seeded

    settings = {"max_position_embeddings": POSITIONS, **_SIZES, **settings}
    config = AutoConfig.for_model(family, vocab_size=len(tokenizer), **settings)
    folder = factory.mktemp(name)
    with seeded(0):
        save_pretrained((AutoModel.from_config(config), tokenizer), folder)
    return folder


@pytest.fixture(scope="session")
def sample_texts():
    """The texts of the sample datasets, under "en" and "ko"."""
    return {language: _sample(language) for language in ("en", "ko")}


@pytest.fixture(scope="session")
def tiny_word_pieces(sample_texts):
    return _word_pieces(sample_texts["en"] + sample_texts["ko"], strip_accents=False)


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory, tiny_word_pieces):
    return _save(tmp_path_factory, "bert", "bert", tiny_word_pieces, intermediate_size=64)


@pytest.fixture(scope="session")
def tiny_well_read_bert(tmp_path_factory):
    """It knows the words of every paper's sample, and of the examples."""
    root = Path(__file__).parent.parent
    paths = [*root.glob("examples/**/*"), *root.glob("[a-z]*/**/sample/**/*")]
    texts = (p.read_text("utf-8") for p in paths if p.suffix in (".txt", ".csv", ".jsonl"))
    tokenizer = _word_pieces(texts, strip_accents=False)
    return _save(tmp_path_factory, "well-read-bert", "bert", tokenizer, intermediate_size=64)


@pytest.fixture(scope="session")
def tiny_english_bert(tmp_path_factory, sample_texts):
    tokenizer = _word_pieces(sample_texts["en"], strip_accents=True)
    return _save(tmp_path_factory, "english-bert", "bert", tokenizer, intermediate_size=64)


@pytest.fixture(scope="session")
def tiny_roberta(tmp_path_factory, sample_texts):
    tokenizer = _byte_pairs(sample_texts["en"] + sample_texts["ko"])
    settings = {"max_position_embeddings": POSITIONS + 2, "type_vocab_size": 1}
    return _save(
        tmp_path_factory, "roberta", "roberta", tokenizer, intermediate_size=64, **settings
    )


@pytest.fixture(scope="session")
def tiny_distilbert(tmp_path_factory, tiny_word_pieces):
    return _save(tmp_path_factory, "distilbert", "distilbert", tiny_word_pieces, hidden_dim=64)


@pytest.fixture(scope="session")
def tiny_electra(tmp_path_factory, tiny_word_pieces):
    """A family with no fast path of its own."""
    settings = {"intermediate_size": 64, "embedding_size": 16}
    return _save(tmp_path_factory, "electra", "electra", tiny_word_pieces, **settings)


@pytest.fixture(scope="session", params=["bert", "roberta", "distilbert", "electra"])
def tiny_encoder(request):
    """Each family in turn."""
    return request.getfixturevalue(f"tiny_{request.param}")
