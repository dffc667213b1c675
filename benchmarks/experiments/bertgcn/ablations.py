"""The λ sweep and the joint-training ablation: `short` on Ohsumed, and the paper's on 20NG."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from ....bertgcn import BertGCNConfig
from ....common.encoder.names import ROBERTA_BASE
from ....common.runs.figures import GREY, new_figure
from ....common.runs.record import Record
from ....common.runs.report import Block, Plot, Table
from ...cells import accuracies, spread
from ...experiment import Experiment, Records, ResultTable
from .runs import experiment


@dataclass(frozen=True)
class Setting:
    title: str
    recipe: str
    model: str
    dataset: str
    settings: dict[str, Any]
    lambdas: Sequence[float]

    def varied(self, **changes: float) -> Experiment:
        """A model is trained for each value; with no real change, it is the main table's."""
        usual = BertGCNConfig.resolve(self.recipe)
        changes = {key: value for key, value in changes.items() if value != getattr(usual, key)}
        variant = "-".join([self.model, *(f"{k.strip('_')}-{v:g}" for k, v in changes.items())])
        return experiment(self.recipe, variant, self.dataset, **self.settings | changes)

    def strategies(self) -> dict[str, list[Experiment]]:
        starts = {"fine-tuned": {}, "pretrained": {"finetune_epochs": 0}}
        return {
            name: [self.varied(**start, encoder_rate=rate) for rate in (1e-5, 1e-3)]
            for name, start in starts.items()
        }


_SETTINGS = (
    Setting(
        "MiniLM, `short`, Ohsumed", "short", "minilm-gcn", "ohsumed", {}, (0, 0.3, 0.5, 0.7, 1)
    ),
    Setting(
        "RoBERTa, `paper`, 20NG",
        "paper",
        "roberta-gcn",
        "20ng",
        {"encoder": ROBERTA_BASE},
        [tenths / 10 for tenths in range(11)],
    ),
)


def _validation(found: Sequence[Record]) -> list[float]:
    """Give stage 2's best epoch, even where the run kept the model from before it."""
    histories = (each.details["stages"]["joint"]["history"] for each in found)
    return [100 * max(history["validation_accuracy"]) for history in histories]


def _sweep(records: Records) -> list[Block]:
    blocks: list[Block] = []
    for setting in _SETTINGS:
        found = {value: records.of(setting.varied(lambda_=value)) for value in setting.lambdas}
        rows = [[f"{v:g}", spread(_validation(f)), spread(accuracies(f))] for v, f in found.items()]
        if done := {value: each for value, each in found.items() if each}:
            figure, axes = new_figure()
            for split, scores in [("validation", _validation), ("test", accuracies)]:
                axes.plot(list(done), [fmean(scores(f)) for f in done.values()], "o-", label=split)
            alone = fmean(accuracies(next(iter(done.values())), "encoder"))
            axes.axhline(alone, color=GREY, linestyle="--", label="encoder alone, test")
            axes.set(xlabel="λ", ylabel="Accuracy (%)")
            axes.legend(frameon=False, loc="lower center", borderaxespad=1.5)
            blocks.append(Plot(figure, setting.title))
        blocks.append(
            Table(
                ["λ", "Validation", "Test"],
                rows,
                f"{setting.title}. Accuracy in percent (number of runs). Validation is of stage "
                "2's best epoch, and test of the model that was kept.",
                [1, 2],
            )
        )
    return blocks


def _strategies(records: Records) -> list[Block]:
    rows = [
        [setting.title, start, *(spread(_validation(records.of(each))) for each in experiments)]
        for setting in _SETTINGS
        for start, experiments in setting.strategies().items()
    ]
    caption = "Validation accuracy of stage 2's best epoch, in percent (number of runs)."
    header = ["Setting", "The encoder's start", "Encoder rate 1e-5", "Encoder rate 1e-3"]
    return [Table(header, rows, caption, [2, 3])]


TABLES = (
    ResultTable(
        "bertgcn-lambda",
        "BertGCN: the effect of λ",
        [setting.varied(lambda_=value) for setting in _SETTINGS for value in setting.lambdas],
        _sweep,
    ),
    ResultTable(
        "bertgcn-joint",
        "BertGCN: strategies of joint training",
        [each for setting in _SETTINGS for pair in setting.strategies().values() for each in pair],
        _strategies,
    ),
)
