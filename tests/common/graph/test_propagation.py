import numpy as np
import pytest
import torch
from scipy import sparse
from torch.testing import assert_close

from nlprepro.common.graph.activation import relu_dropout_linear
from nlprepro.common.graph.propagation import Propagator
from nlprepro.common.graph.sparse import SparseMatrix


def random_matrix(seed, shape=(40, 30)):
    return sparse.random_array(shape, density=0.15, format="csr", dtype=np.float32, rng=seed)


def gradients(output, *inputs):
    weights = torch.linspace(-1, 1, output.numel()).reshape(output.shape)
    return torch.autograd.grad((output * weights).sum(), inputs)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rate", [0, 0.5, 1])
def test_products_equal_the_dense_formula(seed, rate):
    torch.manual_seed(seed)
    matrix, x, keep = random_matrix(seed), torch.randn(30, 7, requires_grad=True), torch.rand(30)
    dense, keep = torch.tensor(matrix.toarray()), keep >= rate
    dropped, whole = Propagator.of(matrix).with_and_without_dropout(x, keep)
    for ours, plain in [
        (Propagator.of(matrix) @ x, dense @ x),
        (dropped, dense @ (keep[:, None] * x)),
    ]:
        assert_close(ours, plain)
        assert_close(gradients(ours, x), gradients(plain, x))
    assert_close(whole, dense @ x.detach())


class Elsewhere(torch.Tensor):
    """Takes the branches written for GPUs."""

    is_cpu = False


def test_the_gpu_branches_select_the_same_entries():
    matrix = SparseMatrix.from_scipy(random_matrix(0, (30, 30)))
    keep = torch.rand(30, generator=torch.Generator().manual_seed(0)) > 0.5
    results = [
        [*matrix.split_columns(mask), matrix.keep_rows(mask)]
        for mask in (keep, keep.as_subclass(Elsewhere))
    ]
    for cpu, other in zip(*results, strict=True):
        assert [t.tolist() for t in vars(cpu).values()] == [
            t.tolist() for t in vars(other).values()
        ]


def generator():
    return torch.Generator().manual_seed(3)


@pytest.mark.parametrize("rate", [0, 0.3])
@pytest.mark.parametrize(("width", "outputs"), [(20, 3), (70, 70)], ids=["fused", "torch"])
def test_activation_equals_the_formula_under_its_own_mask(rate, width, outputs):
    torch.manual_seed(0)
    states = torch.randn(50, width, requires_grad=True)
    weight = torch.randn(width, outputs, requires_grad=True)
    mask = relu_dropout_linear(torch.ones(50, width), torch.eye(width), rate, generator())
    assert mask.unique().tolist() == pytest.approx([0, 1 / 0.7] if rate else [1])
    ours, plain = (
        relu_dropout_linear(states, weight, rate, generator()),
        states.relu() * mask @ weight,
    )
    assert_close(ours, plain)
    assert_close(gradients(ours, states, weight), gradients(plain, states, weight))


def test_dropout_masks_are_fair_and_independent():
    random = generator()
    one, other = (
        (relu_dropout_linear(torch.ones(4000, 50), torch.eye(50), 0.3, random) > 0).float()
        for _ in range(2)
    )
    assert one.mean() == pytest.approx(0.7, abs=0.005)
    assert (one.mean(dim=0) - 0.7).abs().max() < 0.03
    for product in (one * other, one[1:] * one[:-1], one[:, 1:] * one[:, :-1]):
        assert product.mean() == pytest.approx(0.49, abs=0.005)
