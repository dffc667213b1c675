import numpy as np
import pytest
import torch
from torch.testing import assert_close
from transformers import AutoModel, AutoTokenizer

from nlprepro.common.encoder.encoder import Encoder
from nlprepro.common.encoder.pieces import MOST_PADDING, pieces_by_length
from nlprepro.common.training.seeding import seeded

ROWS = [7, 0, 23, 3, 3, 12, 21, 20, 9, 22, 15]  # out of order, and one of them twice


@pytest.fixture(scope="module")
def texts(sample_texts):
    return [*sample_texts["en"][:14], *sample_texts["ko"][:7], "", "a", "the shop " * 200]


def plain(folder, texts, output):
    """Give transformers' own model, and its outputs on one padded batch."""
    model = AutoModel.from_pretrained(folder, attn_implementation="eager")
    batch = AutoTokenizer.from_pretrained(folder)(
        texts, padding=True, truncation=True, max_length=128, return_tensors="pt"
    )
    mask = batch["attention_mask"].bool()
    result = model(batch["input_ids"], attention_mask=mask, output_hidden_states=True)
    last = result.last_hidden_state
    return model, {
        "first": last[:, 0],
        "mean": (last * mask[..., None]).sum(1) / mask.sum(1, keepdim=True),
        "last": last[mask],
        "all": torch.stack(result.hidden_states, dim=2)[mask],
    }[output]


def gradients(model, vectors):
    """Differentiate a loss in which every row depends on the others."""
    with seeded(1):
        vectors = vectors.flatten(1)
        mixed = torch.randn(5, len(vectors)) @ vectors / len(vectors)
        loss = (mixed * torch.randn(mixed.shape)).tanh().sum()
    model.zero_grad()
    loss.backward()
    return {name: p.grad for name, p in model.named_parameters() if "pooler" not in name}


@pytest.mark.parametrize("output", ["first", "mean", "last", "all"])
@pytest.mark.parametrize("budget", [8192, 50])
def test_outputs_and_gradients_equal_transformers(tiny_encoder, texts, output, budget):
    encoder = Encoder.load(tiny_encoder, precision="fp32", token_budget=budget)
    model, expected = plain(tiny_encoder, [texts[row] for row in ROWS], output)
    actual = encoder(encoder.tokenise(texts), ROWS, output)
    assert_close(actual, expected, atol=1e-5, rtol=1e-4)
    assert_close(gradients(encoder.model, actual), gradients(model, expected), atol=1e-4, rtol=1e-3)


def test_training_mode_equals_transformers_when_nothing_is_dropped(tiny_encoder, texts):
    encoder = Encoder.load(tiny_encoder, precision="fp32").train()
    for module in encoder.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 1e-12  # takes the path with dropout
    model, expected = plain(tiny_encoder, [texts[row] for row in ROWS], "first")
    actual = encoder.pooled(encoder.tokenise(texts), ROWS)
    assert_close(actual, expected, atol=1e-5, rtol=1e-4)
    assert_close(gradients(encoder.model, actual), gradients(model, expected), atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
def test_recomputed_pieces_drop_what_they_dropped_before(tiny_bert, texts, monkeypatch, precision):
    monkeypatch.setattr("nlprepro.common.encoder.encoder.PROCESSOR_PIECE", 60)
    results = []
    for budget in (8192, 60):
        encoder = Encoder.load(tiny_bert, precision=precision, token_budget=budget).train()
        with seeded(0):
            vectors = encoder.pooled(encoder.tokenise(texts), ROWS)
        results.append(gradients(encoder, vectors))
    assert_close(*results, atol=0, rtol=0)


def test_the_budget_bounds_what_is_held_for_the_backward_pass(tiny_bert, sample_texts):
    def held(budget):
        encoder = Encoder.load(tiny_bert, token_budget=budget).train()
        sizes = []
        with torch.autograd.graph.saved_tensors_hooks(lambda t: sizes.append(t.numel()), id):
            encoder.pooled(encoder.tokenise(sample_texts["en"]), range(200))
        return sum(sizes)

    assert held(200) < held(8192) / 10


def test_bf16_is_close_and_gives_float32(tiny_encoder, texts):
    exact, fast = (Encoder.load(tiny_encoder, precision=p) for p in ("fp32", "bf16"))
    tokens = exact.tokenise(texts)
    assert_close(fast.encode(tokens), exact.encode(tokens), atol=0.06, rtol=0.02)


def test_encode_has_no_dropout_or_gradient_and_keeps_the_mode(tiny_bert, texts):
    encoder = Encoder.load(tiny_bert, precision="fp32", token_budget=100).train()
    tokens = encoder.tokenise(texts)
    vectors = encoder.encode(tokens, "mean")
    assert encoder.training
    assert not vectors.requires_grad
    assert_close(vectors, plain(tiny_bert, texts, "mean")[1], atol=1e-5, rtol=1e-4)
    assert_close(encoder.encode(tokens, "mean", rows=ROWS), vectors[ROWS], atol=1e-5, rtol=1e-4)


def test_no_texts(tiny_bert):
    encoder = Encoder.load(tiny_bert)
    tokens = encoder.tokenise([])
    assert encoder.encode(tokens).shape == encoder.pooled(tokens, []).shape == (0, encoder.width)
    assert encoder.states(tokens, [], all_layers=True).shape == (0, 3, encoder.width)


def test_the_model_still_takes_padded_batches(tiny_encoder, texts):
    encoder = Encoder.load(tiny_encoder)
    batch = encoder.tokenizer(texts[:5], padding=True, return_tensors="pt")
    states = encoder.model(batch["input_ids"], attention_mask=batch["attention_mask"])
    assert_close(states.last_hidden_state[:, 0], plain(tiny_encoder, texts[:5], "first")[1])


def test_other_words_are_still_read_while_training_on_a_corpus(tiny_encoder, texts, tmp_path):
    encoder = Encoder.load(tiny_encoder)
    tokens = encoder.tokenise(texts)
    expected = encoder.encode(tokens)
    with encoder.training_on(encoder.tokenise(texts[:2])):
        assert torch.equal(encoder.encode(tokens), expected)
        with pytest.raises(RuntimeError, match="after the `training_on` block"):
            encoder.save(tmp_path)


@pytest.mark.parametrize("padded", [False, True])
def test_pieces_cover_the_batch_within_the_budget(padded):
    lengths = np.append(np.random.default_rng(0).integers(2, 300, 500), 5000)
    pieces = pieces_by_length(lengths, 4000, padded=padded)
    assert sorted(np.concat(pieces)) == list(range(501))
    assert pieces[0].tolist() == [500]
    for piece in (lengths[piece] for piece in pieces[1:]):
        size = len(piece) * piece.max() if padded else piece.sum()
        assert size <= min(4000, piece.sum() + MOST_PADDING)
