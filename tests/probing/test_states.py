import shutil

import numpy as np
import pytest
import torch

from nlprepro import InputError
from nlprepro.common.encoder.encoder import Encoder
from nlprepro.probing.states import Pieces, cached_states, fresh_states, lexical_states, random_twin
from nlprepro.probing.targets import Losses, align_targets
from nlprepro.probing.tasks import Sentence, Target

WORDS = ("the", "zqxj", "market", "rose")
INVISIBLE = "\N{ZERO WIDTH SPACE}"


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("REPRO_CACHE", str(tmp_path))
    return tmp_path


def aligned(encoder, words, spans, max_length=64):
    pieces = Pieces.of(encoder, [("a", "first"), words], max_length)
    sentence = Sentence(words, tuple(Target((span,), ("X",)) for span in spans))
    targets, losses = align_targets([sentence], pieces, ["X"])
    texts = [encoder.tokenizer.decode(pieces.tokens.ids[a:b]).strip() for [(a, b)] in targets.spans]
    return texts, targets.position.tolist(), losses


def everything(encoder, words=WORDS):
    [states] = cached_states(encoder, [Pieces.of(encoder, [words], 64)])
    return states.read(np.arange(len(states.pieces.tokens.ids)))


def test_a_span_has_all_the_pieces_of_its_words(tiny_encoder):
    texts, _, losses = aligned(Encoder.load(tiny_encoder), WORDS, [(0, 1), (1, 2), (1, 4)])
    assert texts == ["the", "zqxj", "zqxj market rose"]
    assert losses == Losses(0, 0, 0)


def test_words_without_pieces_are_counted_and_only_empty_spans_are_lost(encoder):
    words = (INVISIBLE, "the", INVISIBLE, "market", INVISIBLE)
    texts, kept, losses = aligned(encoder, words, [(0, 1), (0, 2), (1, 5), (2, 3), (4, 5)])
    assert (texts, kept) == (["the", "the market"], [1, 2])
    assert losses == Losses(words_without_pieces=3, targets_without_pieces=3, targets_truncated=0)


def test_a_span_that_loses_any_piece_to_truncation_is_counted(encoder):
    texts, kept, losses = aligned(encoder, WORDS, [(0, 2), (0, 1), (1, 2), (3, 4)], max_length=5)
    assert (texts, kept) == (["the"], [1])
    assert losses == Losses(words_without_pieces=0, targets_without_pieces=0, targets_truncated=3)


def test_the_cache_holds_every_layer_of_every_piece(encoder, cache):
    ids = encoder.tokenizer(" ".join(WORDS), return_tensors="pt")["input_ids"]
    plain = type(encoder.model).from_pretrained(encoder.name)(ids, output_hidden_states=True)
    wanted = torch.stack(plain.hidden_states, dim=2)[0].detach()
    [states] = cached_states(encoder, [Pieces.of(encoder, [WORDS], 64)])
    rows = np.array([1, 2, 3, 6, 0])
    torch.testing.assert_close(states.read(rows).float(), wanted[rows], atol=2e-3, rtol=1e-3)
    torch.testing.assert_close(fresh_states(encoder, [WORDS], 64).read(rows), wanted[rows])


def test_the_cache_is_filled_once_and_never_serves_another_encoder(encoder, cache, monkeypatch):
    first = everything(encoder)
    twin = random_twin(encoder, 1, keep_embeddings=False)
    assert twin.name == encoder.name
    assert not torch.allclose(everything(twin), first, atol=0.1)
    monkeypatch.delattr(Encoder, "stream")
    assert torch.equal(everything(encoder), first)


def test_a_half_written_cache_is_made_again(encoder, cache, monkeypatch):
    def interrupted(*arguments):
        yield from ()
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Encoder, "stream", interrupted)
        with pytest.raises(KeyboardInterrupt):
            everything(encoder)
    assert not list(cache.rglob("*.npy"))
    whole = everything(encoder)
    [path] = cache.rglob("*.npy")
    path.write_bytes(path.read_bytes()[:-100])
    assert torch.equal(everything(encoder), whole)


def test_the_disk_must_hold_all_corpora_before_one_is_encoded(encoder, cache, monkeypatch):
    from nlprepro.common.encoder.cache import SPARE_BYTES

    corpora = [Pieces.of(encoder, [words], 64) for words in (WORDS, WORDS[::-1])]
    one = len(corpora[0].tokens.ids) * (encoder.n_layers + 1) * encoder.width * 2
    usage = shutil.disk_usage(cache)._replace(free=SPARE_BYTES + one + 1)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(InputError, match=r"GB free.*REPRO_CACHE"):
        cached_states(encoder, corpora)
    assert not list(cache.rglob("*.npy"))
    assert len(cached_states(encoder, corpora[:1])) == 1


def test_the_lexical_baseline_has_no_positions_and_layer_0_has(tiny_encoder):
    encoder = Encoder.load(tiny_encoder)
    words = ("in", "the", "market", "the")
    states = fresh_states(encoder, [words], 64)
    rows = states.pieces.of_words[words][[1, 3], 0]
    lexical = lexical_states(encoder, states)
    first, second = lexical.read(rows)
    assert first.shape == (1, lexical.width)
    assert torch.equal(first, second)
    assert first.std(correction=0) == pytest.approx(1, abs=0.02)
    assert not torch.allclose(*states.read(rows)[:, 0])


def test_a_random_encoder_is_seeded_and_may_keep_the_embeddings(tiny_encoder):
    def layers(encoder):
        return fresh_states(encoder, [WORDS], 64).read(np.arange(3)).unbind(1)

    encoder = Encoder.load(tiny_encoder)
    trained, kept = layers(encoder), layers(random_twin(encoder, 1, keep_embeddings=True))
    fresh, again = (layers(random_twin(encoder, 1, keep_embeddings=False)) for _ in range(2))
    assert torch.equal(fresh[-1], again[-1])
    assert not torch.equal(fresh[0], trained[0])
    assert not torch.equal(kept[-1], trained[-1])
    assert torch.equal(kept[0], trained[0]) or encoder.model.config.model_type == "electra"
