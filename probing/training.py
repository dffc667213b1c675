"""Training a stack of probes, each with its own rate, gradient clipping and best weights."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..common.errors import InputError
from ..common.training.checkpoints import Checkpoints
from ..common.training.memory import explaining_out_of_memory, keeping_freed_memory
from ..common.training.precision import uses_bf16
from ..common.training.progress import progress
from ..common.training.seeding import seeded
from .edge_probe import EdgeProbes
from .schedule import Plan, Plateau
from .states import States
from .targets import Batch, Targets, make_batch

MAX_GRADIENT_NORM = 5.0

type Validation = Callable[[], np.ndarray]  # a score for each probe; higher is better


class Trainer:
    """Adam with AMSGrad. Its parameter groups are views of each probe's part of the stack."""

    def __init__(self, probes: EdgeProbes, plan: Plan) -> None:
        self.probes, self.plan, self.config = probes, plan, probes.config
        self.device = probes.mix.logits.device
        self.dtype = torch.bfloat16 if uses_bf16(self.config.precision, self.device) else None
        self.step = 0
        self.plateaus = [Plateau() for _ in range(len(probes))]
        self._stacked = list(probes.parameters())
        self._best = [each.detach().clone() for each in self._stacked if plan.validate_every]
        self._views = [[each.detach()[i] for each in self._stacked] for i in range(len(probes))]
        in_mix = {id(each) for each in probes.mix.parameters()}
        groups = [
            {
                "params": [
                    view
                    for view, whole in zip(views, self._stacked, strict=True)
                    if (id(whole) in in_mix) == is_mix
                ],
                "probe": probe,
                "full_rate": self.config.mix_rate if is_mix else self.config.learning_rate,
            }
            for probe, views in enumerate(self._views)
            for is_mix in (True, False)
        ]
        self._optimiser = torch.optim.Adam(groups, amsgrad=True, fused=True)

    @property
    def finished(self) -> bool:
        return self.step >= self.plan.steps or all(each.stopped for each in self.plateaus)

    def take_step(self, batch: Batch) -> float:
        """Update every probe that has not stopped, and give the last one's loss."""
        self.probes.train()
        with seeded(self.plan.seed, self.step, device=self.device):
            logits = self.probes(batch, self.dtype or torch.float32)
            losses = self.probes.loss(logits, batch.gold)
            gradients = torch.autograd.grad(losses.sum(), self._stacked)
        _clip_each_probe(gradients)
        for probe, (views, plateau) in enumerate(zip(self._views, self.plateaus, strict=True)):
            for view, gradient in zip(views, gradients, strict=True):
                view.grad = None if plateau.stopped else gradient[probe].contiguous()
        is_linear = self.config.schedule == "linear"
        for group in self._optimiser.param_groups:
            own = self.plateaus[group["probe"]].factor
            factor = self.plan.linear_factor(self.step) if is_linear else own
            group["lr"] = group["full_rate"] * factor
        self._optimiser.step()
        self.step += 1
        return losses[-1].item()

    def validate(self, scores: np.ndarray) -> None:
        for probe, plateau in enumerate(self.plateaus):
            rate = self.config.learning_rate
            if not plateau.stopped and plateau.update(float(scores[probe]), rate):
                for best, view in zip(self._best, self._views[probe], strict=True):
                    best[probe] = view

    def keep_best(self) -> None:
        for whole, best in zip(self._stacked, self._best, strict=False):
            whole.detach().copy_(best)

    def state(self) -> dict[str, Any]:
        plateaus = [asdict(each) for each in self.plateaus]
        state = {"step": self.step, "plateaus": plateaus, "weights": self.probes.state_dict()}
        if not self.finished:
            state |= {"optimiser": self._optimiser.state_dict(), "best": self._best}
        return state

    def restore(self, state: dict[str, Any]) -> None:
        self.step, self.plateaus = state["step"], [Plateau(**each) for each in state["plateaus"]]
        self.probes.load_state_dict(state["weights"])
        if not self.finished:
            self._optimiser.load_state_dict(state["optimiser"])
            self._best = [each.to(self.device) for each in state["best"]]


def train(
    probes: EdgeProbes,
    targets: Targets,
    states: States,
    plan: Plan,
    *,
    validation: Validation | None = None,
    checkpoints: Checkpoints | None = None,
    title: str = "Probes",
) -> int:
    """Train the probes in place, or go on from a checkpoint, and give the number of steps."""
    trainer, checkpoints = Trainer(probes, plan), checkpoints or Checkpoints()
    if saved := checkpoints.next_loop():
        trainer.restore(saved)
    if trainer.finished:
        return trainer.step
    with (
        progress(title, plan.steps - trainer.step) as bar,
        explaining_out_of_memory("--batch-size"),
        keeping_freed_memory(),
    ):
        for chosen in plan.batches(targets, trainer.step):
            bar.advance(loss=trainer.take_step(make_batch(chosen, states, trainer.device)))
            every = plan.validate_every
            if validation and every and (trainer.step % every == 0 or trainer.finished):
                trainer.validate(validation())
            if trainer.finished:
                break
            checkpoints.offer(trainer.state)
    if validation:
        trainer.keep_best()
    checkpoints.save(trainer.state())
    return trainer.step


def _clip_each_probe(gradients: tuple[Tensor, ...]) -> None:
    norms = torch.stack([each.flatten(1).norm(dim=1) for each in gradients]).norm(dim=0)
    if not norms.isfinite().all():
        raise InputError("Training diverged. Lower --learning-rate and --mix-rate.")
    if (norms > MAX_GRADIENT_NORM).any():
        scale = (MAX_GRADIENT_NORM / norms).clamp(max=1)
        for each in gradients:
            each.mul_(scale.view(-1, *[1] * (each.dim() - 1)))
