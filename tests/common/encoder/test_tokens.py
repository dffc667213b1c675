import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nlprepro.common.encoder.encoder import Encoder
from nlprepro.common.encoder.language import default_encoder
from nlprepro.common.encoder.names import SMALL_ENGLISH, SMALL_MULTILINGUAL
from nlprepro.common.errors import InputError


@pytest.fixture(scope="module")
def encoder(tiny_encoder):
    return Encoder.load(tiny_encoder)


def spelled(encoder, tokens, spans):
    return [encoder.tokenizer.decode(tokens.ids[a:b]).strip() for a, b in spans]


def test_long_texts_are_cut_and_counted(encoder):
    tokens = encoder.tokenise(["", "the the", "the the the", "the " * 500], max_length=4)
    assert tokens.lengths.tolist() == [2, 4, 4, 4]
    assert tokens.n_cut == 2
    assert tokens.ids[-1] == encoder.tokenizer.sep_token_id
    assert encoder.tokenise(["the " * 500], max_length=9999).lengths.tolist() == [128]
    with pytest.raises(InputError, match="--max-length"):
        encoder.tokenise(["the"], max_length=2)


def test_typed_special_tokens_stay_text(encoder):
    ids = encoder.tokenise(["a [SEP] [CLS][PAD] [MASK] </s><s> <pad> <mask> \ud800 b"]).ids
    assert not set(ids[1:-1].tolist()) & set(encoder.tokenizer.all_special_ids)


def test_words_are_aligned(encoder):
    words = ["the", "", "zqxjv", "the shop", "환불", "and"]
    tokens, [spans] = encoder.tokenise_words([words])
    assert spelled(encoder, tokens, spans) == words
    assert spans[1].tolist() == [0, 0]
    assert encoder.tokenise_words([[]])[1][0].shape == (0, 2)


def test_character_spans_are_aligned_and_those_past_the_cut_are_lost(encoder):
    text, spans = "the shop and zqxjv the", [(0, 8), (5, 7), (9, 18), (19, 22), (5, 5), (30, 40)]
    tokens, [aligned] = encoder.tokenise_spans([text], [spans])
    assert spelled(encoder, tokens, aligned) == ["the shop", "shop", "and zqxjv", "the", "", ""]
    tokens, [aligned] = encoder.tokenise_spans([text], [spans], max_length=6)
    assert spelled(encoder, tokens, aligned) == ["the shop", "shop", "", "", "", ""]


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(st.text("aeht환불é,-😀", min_size=1, max_size=5), max_size=8), st.integers(3, 40))
def test_a_words_span_holds_its_own_pieces_or_is_lost(encoder, words, max_length):
    tokens, [spans] = encoder.tokenise_words([words], max_length)
    # Each further word adds its pieces to those of the words before it.
    starts = [encoder.tokenise([" ".join(words[:n])], 128) for n in range(len(words) + 1)]
    for (start, stop), (before, after) in zip(spans, pairwise(starts), strict=True):
        own = after.ids[len(before.ids) - 1 : -1].tolist()
        if len(after.ids) > max_length or after.n_cut:
            assert (start, stop) == (0, 0)
        else:  # a lone piece for the space before it may be left out
            assert stop == len(after.ids) - 1
            assert encoder.tokenizer.decode(tokens.ids[start:stop]).strip() == (
                encoder.tokenizer.decode(own).strip()
            )


def test_texts_that_can_be_read_pass(encoder, sample_texts):
    for texts in (*sample_texts.values(), [], ["", "123 !"]):
        encoder.check_reads(texts)


def test_an_english_vocabulary_is_refused_for_korean(tiny_english_bert, sample_texts):
    encoder = Encoder.load(tiny_english_bert)
    encoder.check_reads(sample_texts["en"] + sample_texts["ko"][:10])
    with pytest.raises(InputError, match=f"cannot read these texts.*{SMALL_MULTILINGUAL}"):
        encoder.check_reads(sample_texts["ko"])


def test_the_default_encoder_follows_the_language(sample_texts):
    cleaned = ["serum levels measured patients acute renal failure"]
    for texts in (sample_texts["en"], [*sample_texts["en"], "café 환불"], cleaned, [], ["42"]):
        assert default_encoder(texts) == SMALL_ENGLISH
    for texts in (
        sample_texts["ko"],
        ["Доставка задержалась на неделю"],
        ["Das Paket ist nicht angekommen und niemand antwortet"],
        ["Barang yang saya pesan tidak sampai"],
    ):
        assert default_encoder(texts) == SMALL_MULTILINGUAL


def test_choosing_an_encoder_imports_nothing_heavy():
    code = (
        "import sys, nlprepro.common.training.config;"
        "from nlprepro.common.encoder.language import default_encoder; default_encoder(['a']);"
        "assert not {'torch', 'transformers'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
