"""What a `short` job keeps: its first stage for its variants, and the rest against a kill."""

from functools import partial

import pytest

from nlprepro.benchmarks.experiment import CHECKPOINT_FOLDER
from nlprepro.benchmarks.experiments.bertgcn.runs import run
from nlprepro.bertgcn.stages import FineTuning, JointTraining

SMALL = {"min_count": 1, "drop_stop_words": False, "hidden_size": 4, "pooling": "mean"}
SMALL |= {"finetune_rate": 0.01, "finetune_epochs": 4, "graph_epochs": 1, "joint_epochs": 1}
short = partial(run, "sample", 0, recipe="short", encoder="any/name", **SMALL)


def refuse(self, rows):
    raise RuntimeError(f"{type(self).__name__} trained")


def test_finished_stages_are_not_trained_again(every_encoder_is_tiny, tmp_path, monkeypatch):
    with CHECKPOINT_FOLDER.set(tmp_path / "job"):
        first = short()
        monkeypatch.setattr(FineTuning, "loss", refuse)
        monkeypatch.setattr(JointTraining, "loss", refuse)
        again = short()
    assert again.metrics == first.metrics
    assert again.details["stages"] == first.details["stages"]

    with (
        CHECKPOINT_FOLDER.set(tmp_path / "variant"),
        pytest.raises(RuntimeError, match="JointTraining trained"),
    ):
        short(lambda_=0.3)
