import numpy as np
import torch

from nlprepro.common.encoder.encoder import Encoder
from nlprepro.common.encoder.tokens import Tokens


def test_markers_equal_those_rows_of_the_last_layer(tiny_encoder, sample_texts):
    encoder = Encoder.load(tiny_encoder, precision="fp32", token_budget=100)
    sentences = encoder.tokenise(sample_texts["en"][:9], 14)
    tokens, rows = Tokens(sentences.ids, sentences.starts[[0, 1, 5, 7, 9]]), np.array([2, 0, 3, 1])
    is_marker = tokens.ids[tokens.places(rows)] == encoder.tokenizer.cls_token_id
    found, expected = encoder.at_markers(tokens, rows), encoder.states(tokens, rows)[is_marker]
    torch.testing.assert_close(found, expected, atol=1e-5, rtol=0)
    table = encoder.model.get_input_embeddings().weight
    gradients = [torch.autograd.grad(each[:, 0].sum(), table) for each in (found, expected)]
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)
