"""All that is measured on one task: the caps' probes, and the baselines that were asked for."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch

from ..common.runs.record import Stopwatch
from .control import selectivity
from .description_length import description_length
from .edge_probe import EdgeProbes
from .fitting import Probing
from .measures import cumulative_figures, mixing_figures
from .scoring import Outcomes, majority_f1, micro_f1
from .states import States


@dataclass(frozen=True)
class Study:
    """`metrics` and `baselines` are the task's entries in the record."""

    probing: Probing
    probes: EdgeProbes
    outcomes: Outcomes
    metrics: dict[str, Any]
    baselines: dict[str, Any]

    def by_label(self) -> dict[str, dict[str, Any]]:
        """Give each development label's count and its F1 at the first and last cap."""
        data, counts = self.probing.data, self.outcomes.by_label
        first, last = micro_f1(counts[[0, -1]]).tolist()
        support = (counts[0, :, 0] + counts[0, :, 2]).tolist()
        return {
            data.labels[i]: {"targets": support[i], "f1": [first[i], last[i]]}
            for i in sorted(np.flatnonzero(support), key=lambda i: -support[i])
        }


def study_task(probing: Probing, others: dict[str, States], watch: Stopwatch) -> Study:
    """`others` has the states of the baselines "lexical" and "random_encoder", where wanted."""
    config, data, plan = probing.config, probing.data, probing.plan()
    with watch.stage("fit"):
        probes, steps = probing.fit(probing.caps, "all caps")
        repeats = [
            probing.fit(probing.caps[-1:], f"seed {seed}", plan=replace(plan, seed=seed))[0]
            for seed in range(config.seed + 1, config.seed + config.mix_seeds)
        ]
    with watch.stage("evaluate"):
        outcomes = probing.score(probes)
        f1_by_seed = [each.f1()[-1] for each in (outcomes, *map(probing.score, repeats))]
        by_sentence = np.add.reduceat(outcomes.counts, [rows[0] for rows in data.dev.by_sentence])
        weights = torch.stack([each.mix.weights()[-1] for each in (probes, *repeats)])
        metrics = {
            **cumulative_figures(by_sentence, f1_by_seed, config.seed),
            **mixing_figures(weights.detach().cpu().numpy()),
            "f1_all_labels_by_layer": micro_f1(outcomes.by_label.sum(axis=1)).tolist(),
            "gamma": probes.mix.gamma[-1].item(),
            "steps": steps,
            "epochs": -(-steps // plan.steps_per_epoch),
        }
        majority = majority_f1(data.train, data.dev, data.scored, data.task.multi_label)
    baselines: dict[str, Any] = {"majority": majority}
    with watch.stage("baselines"):
        for name, states in others.items():
            other = replace(probing, states=states)
            f1 = other.score(other.fit(other.caps, name.replace("_", " "))[0]).f1().tolist()
            baselines[name] = f1[0] if name == "lexical" else f1
        if config.single_layers:
            alone = torch.eye(probing.states.n_layers, dtype=torch.bool)
            single, _ = probing.fit(alone, "single layers")
            metrics["f1_single_layers"] = probing.score(single).f1().tolist()
        if config.control:
            metrics["control"] = selectivity(probing, outcomes)
        if config.description_length:
            metrics["description_length"] = description_length(probing)
    return Study(probing, probes, outcomes, metrics, baselines)
