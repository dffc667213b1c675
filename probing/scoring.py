"""Running trained probes over targets, and counting what they get right."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .edge_probe import EdgeProbes
from .states import States
from .targets import Targets, make_batch

THRESHOLD = 0.5


@dataclass(frozen=True)
class Outcomes:
    """How a stack of probes did. Counts are true positives, false positives and false negatives."""

    counts: np.ndarray  # (targets, probes, 3), over the scored labels
    right: np.ndarray  # (targets, probes): the likeliest label, or the whole set of labels
    accuracy: np.ndarray  # (targets, probes): the same, or the share of right yes-or-no answers
    bits: np.ndarray  # (targets, probes): the length of the gold labels' code
    confidence: np.ndarray  # (targets,) max over labels of the mean over probes, normalised
    by_label: np.ndarray  # (probes, labels, 3), over all labels
    last: np.ndarray  # (targets, labels): the last probe's probabilities

    def f1(self) -> np.ndarray:
        return micro_f1(self.counts.sum(axis=0))


def micro_f1(counts: np.ndarray) -> np.ndarray:
    """F1 = 2TP / (2TP + FP + FN), from counts on the last axis; 0 if there are none."""
    hits, false_alarms, misses = np.moveaxis(counts, -1, 0)
    return 2 * hits / np.maximum(2 * hits + false_alarms + misses, 1)


def logits_of(
    probes: EdgeProbes, targets: Targets, states: States
) -> Iterator[tuple[Tensor, Tensor]]:
    """Yield logits (probes, targets, labels) and gold labels in batches, in float32."""
    probes.eval()
    for chosen in targets.in_batches():
        batch = make_batch(chosen, states, probes.mix.logits.device)
        with torch.no_grad():
            logits = probes(batch)
        yield logits, batch.gold


def probabilities_of(probes: EdgeProbes, targets: Targets, states: States) -> np.ndarray:
    """Give (targets, probes, labels)."""
    parts = [probes.probabilities(logits) for logits, _ in logits_of(probes, targets, states)]
    return torch.cat(parts, dim=1).transpose(0, 1).cpu().numpy()


def score(
    probes: EdgeProbes, targets: Targets, states: States, scored: np.ndarray, multi_label: bool
) -> Outcomes:
    """`scored` marks the labels that F1 counts. Labels beyond the probes' own are always missed."""
    parts: dict[str, list[np.ndarray]] = {item.name: [] for item in fields(Outcomes)}
    for logits, all_gold in logits_of(probes, targets, states):
        n_known = logits.shape[-1]
        chances = probes.probabilities(logits)
        likeliest, gold = logits.argmax(dim=-1), all_gold.bool()
        said = functional.pad(chances >= THRESHOLD, (0, gold.shape[1] - n_known))
        cells = torch.stack([said & gold, said & ~gold, ~said & gold], dim=-1)
        if multi_label:
            right, accuracy = (said == gold).all(dim=-1), (said == gold).float().mean(dim=-1)
        else:
            right = gold.T.gather(0, likeliest)
            accuracy = right.float()
        per_target = {
            "counts": cells[:, :, torch.from_numpy(scored)].sum(dim=2, dtype=torch.int32),
            "right": right,
            "accuracy": accuracy,
            "bits": probes.nats(logits, all_gold[:, :n_known]).sum(dim=-1) / math.log(2),
        }
        found = {name: values.transpose(0, 1) for name, values in per_target.items()} | {
            "confidence": functional.normalize(chances, p=1, dim=-1).mean(dim=0).amax(dim=-1),
            "by_label": cells.sum(dim=1)[None],
            "last": chances[-1].clone(),
        }
        for name, values in found.items():
            parts[name].append(values.cpu().numpy())
    joined = {name: np.concat(values) for name, values in parts.items()}
    return Outcomes(**joined | {"by_label": joined["by_label"].sum(axis=0)})


def majority_f1(train: Targets, dev: Targets, scored: np.ndarray, multi_label: bool) -> float:
    """Score always answering the commonest scored label, and any that holds for most targets."""
    shares = train.labels.sum(axis=0) / len(train)
    said = (shares > 0.5) & multi_label
    said[np.argmax(shares * scored)] = True
    support = dev.labels.sum(axis=0).astype(np.float64)
    hits = support[said & scored].sum()
    counts = hits, len(dev) * (said & scored).sum() - hits, support[scored].sum() - hits
    return float(micro_f1(np.array(counts)))
