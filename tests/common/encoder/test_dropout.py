import pytest
import torch

from nlprepro.common.encoder.dropout import dropout
from nlprepro.common.encoder.encoder import Encoder
from nlprepro.common.training.seeding import seeded


@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_the_rate_and_the_mean_are_right(rate):
    values = torch.ones(999, 333, requires_grad=True)
    with seeded(0):
        dropped, again = dropout(values, rate), dropout(values, rate)
    assert (dropped == 0).float().mean().item() == pytest.approx(rate, abs=0.003)
    assert dropped.mean().item() == pytest.approx(1, abs=0.006)
    assert ((dropped == 0) & (again == 0)).float().mean() == pytest.approx(rate**2, abs=0.003)
    dropped.sum().backward()
    assert torch.equal(values.grad, dropped)


@pytest.mark.parametrize("place", ["attention_probs_dropout_prob", "hidden_dropout_prob"])
def test_the_noise_is_as_large_as_in_transformers(tiny_bert, place):
    from transformers import AutoModel, AutoTokenizer

    rates = {"attention_probs_dropout_prob": 0.0, "hidden_dropout_prob": 0.0, place: 0.2}
    plain, model = (AutoModel.from_pretrained(tiny_bert, **rates).train() for _ in range(2))
    encoder = Encoder(model, AutoTokenizer.from_pretrained(tiny_bert), "", precision="fp32").train()
    tokens = encoder.tokenise(["the shop is closed"])
    with seeded(0), torch.no_grad():
        ours = encoder.pooled(tokens, [0] * 1000)
        theirs = plain(torch.tensor(tokens.ids).repeat(1000, 1)).last_hidden_state[:, 0]
    assert ours.var(0).sum() / theirs.var(0).sum() == pytest.approx(1, abs=0.1)
