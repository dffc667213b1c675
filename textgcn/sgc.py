"""The SGC baseline (Wu et al. 2019): logistic regression on the documents' rows of Â².

Â² is nearly dense, so it is never stored: multiplying by it is multiplying by Â twice.
"""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..common.classify.task import Fold
from ..common.graph.propagation import Propagator
from ..common.graph.sparse import SparseMatrix

PENALTIES = (1e-2, 1e-3, 1e-4, 1e-5)
STEPS = 40


def column_ranges(adjacency: csr_array, rows: np.ndarray) -> tuple[Tensor, Tensor]:
    """Give the least and the greatest value of each column of Â²[rows]."""
    left, extremes = SparseMatrix.from_scipy(adjacency[rows]), []
    for start in range(0, len(adjacency.indptr) - 1, 64):
        columns = adjacency[start : start + 64].T.toarray(order="C")  # Â is symmetric
        extremes.append(torch.stack((left @ torch.from_numpy(columns)).aminmax(dim=0)))
    least, greatest = torch.cat(extremes, dim=1)
    return least, greatest


def sgc_logits(adjacency: csr_array, n_documents: int, n_classes: int, fold: Fold) -> np.ndarray:
    """Fit by L-BFGS on min-max scaled features, with the L2 penalty that validates best."""
    least, greatest = column_ranges(adjacency, fold.train.rows)
    scale = torch.where(greatest > least, 1 / (greatest - least), 0)[:, None]
    everything = Propagator.of_symmetric(adjacency)
    documents = Propagator.of(adjacency[:n_documents])
    weights = torch.zeros(len(scale), n_classes, requires_grad=True)
    bias = torch.zeros(n_classes, requires_grad=True)
    labels = torch.from_numpy(fold.train.labels)

    def logits() -> Tensor:
        scaled = scale * weights
        return documents @ (everything @ scaled) - least @ scaled + bias

    def fit(penalty: float) -> np.ndarray:
        """Start from the last penalty's solution."""
        optimiser = torch.optim.LBFGS(
            [weights, bias], max_iter=STEPS, history_size=10, line_search_fn="strong_wolfe"
        )

        def loss() -> Tensor:
            optimiser.zero_grad()
            value = cross_entropy(logits()[fold.train.rows], labels)
            value = value + penalty / 2 * weights.square().sum()
            value.backward()
            return value.detach()

        optimiser.step(loss)
        return logits().detach().numpy()

    def correct(candidate: np.ndarray) -> int:
        return np.sum(candidate[fold.validation.rows].argmax(axis=1) == fold.validation.labels)

    return max(map(fit, PENALTIES), key=correct)
