from dataclasses import replace

import numpy as np
import torch

from nlprepro.common.encoder.encoder import Encoder

TEXTS = ["the battery lasts for days", "a good phone"]
ROWS = np.arange(2)


def alternating(tokens):
    return replace(tokens, segments=(np.arange(len(tokens.ids)) // 2 % 2).astype(np.int8))


def test_segments_reach_a_pretrained_table(tiny_bert):
    encoder = Encoder.load(tiny_bert, precision="fp32")
    tokens = alternating(encoder.tokenise(TEXTS[:1]))
    ids, segments = (torch.tensor(each)[None].long() for each in (tokens.ids, tokens.segments))
    expected = encoder.model(ids, token_type_ids=segments).last_hidden_state[0]
    torch.testing.assert_close(encoder.states(tokens, [0]), expected, atol=1e-5, rtol=0)


def test_every_family_trains_and_saves_a_second_segment(tiny_encoder, tmp_path):
    encoder = Encoder.load(tiny_encoder, precision="fp32")
    plain = encoder.tokenise(TEXTS)
    before, tokens = encoder.states(plain, ROWS), alternating(plain)
    encoder.add_second_segment()
    torch.testing.assert_close(encoder.states(plain, ROWS), before)
    with encoder.training_on(tokens):
        encoder.states(tokens, ROWS)[:, 0].sum().backward()
        torch.optim.SGD(encoder.parameters(), lr=0.01).step()
    trained = encoder.states(tokens, ROWS)
    assert not torch.allclose(trained, encoder.states(plain, ROWS), atol=1e-3)
    encoder.save(tmp_path)
    loaded = Encoder.load(tmp_path, precision="fp32")
    torch.testing.assert_close(loaded.states(tokens, ROWS), trained)


def test_every_family_gets_more_positions(tiny_encoder, tmp_path):
    encoder = Encoder.load(tiny_encoder, precision="fp32")
    before = encoder.states(encoder.tokenise(TEXTS), ROWS)
    encoder.lengthen(200)
    torch.testing.assert_close(encoder.states(encoder.tokenise(TEXTS), ROWS), before)
    tokens = encoder.tokenise(["the " * 300])
    states = encoder.states(tokens, [0])
    assert len(states) == 200
    torch.testing.assert_close(states[150], states[160])  # the same word on a copied position
    encoder.save(tmp_path)
    torch.testing.assert_close(Encoder.load(tmp_path, precision="fp32").states(tokens, [0]), states)
