"""From a task to a trained model: fine-tune, fill the bank, train jointly, and mix."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import torch

from ..common.classify.ngram_branch import NgramBranch
from ..common.classify.task import Fold, Task
from ..common.encoder.encoder import Encoder
from ..common.encoder.language import default_encoder
from ..common.encoder.tokens import Tokens
from ..common.errors import InputError
from ..common.graph.text_graph import TextGraph
from ..common.runs.record import Stopwatch
from ..common.training.checkpoints import Checkpoints
from ..common.training.device import choose_device
from ..common.training.loop import Outcome, train
from ..common.training.memory import explaining_out_of_memory
from ..common.training.progress import note
from ..common.training.seeding import seeded
from .blocks import Blocks
from .config import ENCODER_ALONE, BertGCNConfig
from .frozen import FrozenBertGCN, cut_notes, encoder_input
from .memory_bank import MemoryBank, make_bank
from .mixer import Mixer
from .network import GraphNetwork
from .stages import EncoderBranch, FineTuning, GraphAlone, JointTraining, measure

LEAST_VALIDATION = 10  # with fewer texts, the first stage is judged on its training texts


@dataclass(frozen=True)
class Fitted:
    graph: TextGraph
    frozen: FrozenBertGCN
    weights: np.ndarray
    ngrams: NgramBranch | None
    vectors: np.ndarray  # of every document, as are the logits
    logits: np.ndarray
    baselines: dict[str, np.ndarray]  # the logits of parts of the model, by name
    summary: dict[str, Any]


def fit(task: Task, config: BertGCNConfig, checkpoints: Checkpoints, watch: Stopwatch) -> Fitted:
    device = choose_device(config.device)
    with watch.stage("prepare"):
        name = default_encoder(task.texts) if config.encoder == "auto" else config.encoder
        note(f"Encoder: {name}")
        encoder = Encoder.configured(name, config)
        encoder.check_reads(task.texts)
        graph = TextGraph.build(task.texts, config)
        read = encoder_input(task.texts, graph.words, config.raw_text)
        tokens, fold = encoder.tokenise(read, config.max_length), _fold(task, config)
        with seeded(config.seed):
            branch = EncoderBranch(encoder, task.n_classes, config.pooling).to(device)
            n_words = len(graph.words.vocabulary)
            network = GraphNetwork(encoder.width, task.n_classes, n_words, config).to(device)
    notes = graph.notes() + cut_notes(tokens)

    with watch.stage("fit"), explaining_out_of_memory("--hidden-size, --heads or --layers"):
        with encoder.training_on(tokens):
            stages = {"finetune": _fine_tune(branch, tokens, fold, config, checkpoints)}
            vectors, baselines, collapsed = branch.encode(tokens), {}, False
            if config.finetune_epochs or config.probe_first:
                baselines["encoder"] = branch.head(vectors).detach().cpu().numpy()
                collapsed = _is_collapsed(baselines["encoder"], fold)
            if collapsed and not config.ngrams:
                raise InputError(
                    "The fine-tuned encoder is no better than always answering the largest class. "
                    "Check the labels, lower --finetune-rate, or raise --finetune-epochs."
                )
            blocks = Blocks(graph, device)
            bank = make_bank(network, blocks, vectors, config.gnn)
            if collapsed:
                notes.append(
                    "The fine-tuned encoder was no better than always answering the largest "
                    "class, so it has no say: the model is the n-gram branch alone."
                )
            else:
                stages |= _train_graph(branch, bank, tokens, fold, config, checkpoints)
        with torch.no_grad():
            frozen = FrozenBertGCN(
                branch, network, graph.words, bank.eval().word_messages(), config
            )
        scores = frozen.scores_of(blocks.documents(np.arange(len(tokens))), bank.vectors)
        weights, ngrams, logits, details = np.array([1.0, 0, 0]), None, scores[0], {}
        if config.ngrams:
            held_out = frozen.scores_as_new(bank, fold.validation.rows)
            mixer = Mixer(task, fold, scores, held_out, config.seed)
            weights, ngrams, logits, details = mixer.mix([] if collapsed else ["head", "graph"])
            baselines["without_graph"] = mixer.mix([] if collapsed else ["head"])[2]
        elif _encoder_wins(stages, scores[1], fold):
            weights, logits = np.array([0, 1.0, 0]), scores[1]
            notes.append(ENCODER_ALONE)

    summary = {
        "epochs": sum(stage.epochs for stage in stages.values()),
        "notes": notes,
        "texts_cut": tokens.n_cut,
        "graph": graph.statistics(),
        "stages": {name: asdict(stage) for name, stage in stages.items()},
        "history": {
            key: [value for stage in stages.values() for value in stage.history.get(key, [])]
            for key in ("train_loss", "validation_loss", "validation_accuracy")
        },
        "history_of": f"The stages end to end: {', '.join(stages)}.",
        **details,
    }
    vectors = bank.vectors.cpu().numpy()
    return Fitted(graph, frozen, weights, ngrams, vectors, logits, baselines, summary)


def _fold(task: Task, config: BertGCNConfig) -> Fold:
    """One split serves all stages; a new one would validate on texts already trained on."""
    if not config.ngrams:
        return task.random_fold(config.validation_share, config.validation_seed)
    folds = task.cross_validation(config.validation_share, config.validation_seed)
    return folds[0] if folds else task.without_validation()


def _fine_tune(
    branch: EncoderBranch,
    tokens: Tokens,
    fold: Fold,
    config: BertGCNConfig,
    checkpoints: Checkpoints,
) -> Outcome:
    if config.probe_first:
        branch.probe(tokens, fold.train)
    if not config.finetune_epochs:
        return Outcome()
    objective = FineTuning(
        branch, tokens, fold, config.finetune_rate or 0.04 / branch.encoder.width
    )
    schedule = config.stage(
        config.finetune_epochs,
        config.finetune_batch_size,
        "--finetune-rate",
        start_competes=config.probe_first,
        batch_option="--finetune-batch-size",
    )
    return train(objective, schedule, checkpoints, "Stage 1, the encoder")


def _is_collapsed(logits: np.ndarray, fold: Fold) -> bool:
    """Compare with class frequencies. Accuracy alone would condemn good models of skewed data."""
    judged = fold.validation if len(fold.validation.rows) >= LEAST_VALIDATION else fold.train
    counts = np.bincount(fold.train.labels, minlength=logits.shape[1])
    by_frequency = -np.log((counts + 0.5) / counts.sum())[judged.labels].mean()
    figures = measure(torch.from_numpy(logits[judged.rows]), judged)
    return bool(
        figures["validation_accuracy"] <= np.bincount(judged.labels).max() / len(judged.rows)
        and figures["validation_loss"] > 0.95 * by_frequency
    )


def _train_graph(
    branch: EncoderBranch,
    bank: MemoryBank,
    tokens: Tokens,
    fold: Fold,
    config: BertGCNConfig,
    checkpoints: Checkpoints,
) -> dict[str, Outcome]:
    def train_alone(checkpoints: Checkpoints | None = None, is_refit: bool = True) -> Outcome:
        objective = GraphAlone(bank, branch.head(bank.vectors).detach(), fold, config)
        schedule = config.stage(
            config.graph_epochs, config.batch_size, "--graph-alone-rate", start_competes=is_refit
        )
        return train(objective, schedule, checkpoints, "The graph alone")

    stages = {"graph": train_alone(checkpoints, is_refit=False)} if config.graph_epochs else {}
    if config.joint_epochs:
        rates = "--encoder-rate or --graph-rate"
        schedule = config.stage(
            config.joint_epochs, config.batch_size, rates, start_competes=bool(stages)
        )
        # Words sum over the bank, so a warmed-up graph is thrown by a shift that all rows share.
        joint = JointTraining(branch, bank, tokens, fold, config, train_alone if stages else None)
        stages["joint"] = train(joint, schedule, checkpoints, "Stage 2, encoder and graph")
    return stages


def _encoder_wins(stages: Mapping[str, Outcome], head_logits: np.ndarray, fold: Fold) -> bool:
    """A joint epoch that was kept has beaten the encoder already; the warm-up has not."""
    if "graph" not in stages or stages.get("joint", Outcome()).best_epoch:
        return False
    alone = measure(torch.from_numpy(head_logits[fold.validation.rows]), fold.validation)
    key = "validation_accuracy"
    return bool(alone) and alone[key] >= stages["graph"].best[key]
