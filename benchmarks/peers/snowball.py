"""An episode as a plain PyTorch loop: the same steps and draws, on the same cached vectors."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from ...snowball.finetuning import WEIGHT_DECAY, draw_batches
from ...snowball.ground import Ground, Lesson
from ...snowball.linear import Linear


class PlainLoop:
    def __init__(self, ground: Ground) -> None:
        self.ground, self.config = ground, ground.config
        self.vectors = torch.from_numpy(ground.corpus.vectors[:]).float()
        self.siamese_vectors = self.vectors
        if ground.corpus.siamese is not ground.corpus.vectors:
            self.siamese_vectors = torch.from_numpy(ground.corpus.siamese[:]).float()
        self.negatives = torch.from_numpy(ground.negatives.vectors)
        self.w_s = torch.from_numpy(ground.siamese.weights)

    def episode(self, lesson: Lesson) -> Linear:
        config, index, rng = self.config, self.ground.index, lesson.rng()
        accepted, is_open = list(lesson.examples.instances), self.ground.open_for(lesson)
        positives = torch.from_numpy(lesson.examples.vectors).float()
        members = torch.from_numpy(lesson.examples.siamese).float()
        w, b = self.finetune(positives, rng)
        phases = [(1, config.k1, config.alpha), (2, config.k2, config.beta)]
        for phase, quota, least in phases * config.rounds:
            if phase == 1:
                rows = index.pairs.rows(accepted)
            else:
                rows = np.flatnonzero(torch.sigmoid(self.vectors @ w + b).numpy() > config.theta)
            rows = rows[is_open[rows]]
            scores, best = self.score(self.siamese_vectors[rows], members).topk(
                min(quota, len(rows))
            )
            added = []
            for row in rows[best[scores > least].numpy()]:
                if is_open[row]:
                    added.append(row)
                    accepted.append(index.instances[row])
                    is_open[index.copies_of(accepted[-1:])] = False
            if added:
                positives = torch.cat([positives, self.vectors[added]])
                members = torch.cat([members, self.siamese_vectors[added]])
                w, b = self.finetune(positives, rng)
        return Linear(w.numpy(), b.item())

    def score(self, x: Tensor, y: Tensor) -> Tensor:
        w = self.w_s
        distances = (x.square() @ w)[:, None] + y.square() @ w - 2 * x @ (w * y).T
        return torch.sigmoid(distances + self.ground.siamese.bias).mean(dim=1)

    def finetune(self, positives: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        config = self.config
        w = torch.tensor(self.ground.first_weights, requires_grad=True)
        b = torch.zeros((), requires_grad=True)
        adam = torch.optim.Adam([w, b], config.learning_rate, weight_decay=WEIGHT_DECAY, fused=True)
        batches = draw_batches(len(positives), len(self.negatives), config.finetune_epochs, rng)
        for own, others in zip(batches.positives, batches.negatives, strict=True):
            for start in range(0, len(own), config.batch_size):
                batch = slice(start, start + config.batch_size)
                x = torch.cat([positives[own[batch]], self.negatives[others[batch]]])
                y = (torch.arange(len(x)) < len(x) // 2).float()
                loss = binary_cross_entropy_with_logits(x @ w + b, y, y + config.mu * (1 - y))
                adam.zero_grad()
                loss.backward()
                adam.step()
        return w.detach(), b.detach()
