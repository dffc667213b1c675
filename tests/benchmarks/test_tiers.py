"""What each tier promises. `make smoke` runs the smoke tier."""

import pytest

from nlprepro.benchmarks.catalogue import TABLES
from nlprepro.benchmarks.experiment import SHIPPED, Records
from nlprepro.benchmarks.plan import experiments_of, make_plan
from nlprepro.tests.users_files import write_word_vectors

EXPERIMENTS = experiments_of(TABLES)
UNMET = pytest.mark.xfail(strict=True, reason="a stated shortfall; see docs/benchmarks.md")
SMALL = {
    "bertgcn": {"min_count": 1, "drop_stop_words": False, "hidden_size": 4, "pooling": "mean"}
    | {"finetune_rate": 0.01, "finetune_batch_size": 32, "epochs": 4, "joint_epochs": 1},
    "probing": {"tasks": ["entities"], "steps": 2},
    "snowball": {"corpus": "sample", "counts": {"5": 2}, "pretrain_steps": 2},
    "bertsum": {},
}


def shrunk(experiment):
    paper = experiment.name.split("/")[0]
    settings = {**experiment.settings, "epochs": 1, **SMALL[paper]}
    return settings if "vectors" in settings else settings | {"encoder": "any/name"}


# Those that differ only in their data, encoder or λ become one experiment.
PAPERS = {
    repr(sorted((shrunk(each) | {"lambda_": None}).items())): each
    for each in EXPERIMENTS
    if each.settings.get("recipe") == "paper" and not each.seeds
}


@pytest.mark.parametrize(
    "paper",
    ["textgcn", "probing", "snowball", "bertsum", "scale", pytest.param("bertgcn", marks=UNMET)],
)
def test_every_job_of_the_cpu_tier_has_its_records(paper):
    own, shipped = [e for e in EXPERIMENTS if e.name.startswith(f"{paper}/")], Records(SHIPPED)
    assert [each.name for each in own if len(shipped.of(each)) < each.seeds] == []


def test_no_job_of_the_cpu_tier_takes_two_cores_over_90_minutes(tmp_path, monkeypatch):
    monkeypatch.setattr("os.process_cpu_count", lambda: 2)
    jobs = make_plan(EXPERIMENTS, Records(tmp_path), "cpu").jobs
    assert max(job.seconds_among(1) for job in jobs) < 5400


@UNMET
@pytest.mark.parametrize("n_at_once", [1, 2])
def test_the_plan_of_the_cpu_tier_is_under_12_hours_on_two_cores(tmp_path, monkeypatch, n_at_once):
    monkeypatch.setattr("os.process_cpu_count", lambda: 2)
    assert make_plan(EXPERIMENTS, Records(tmp_path), "cpu").seconds(n_at_once) < 43200


def test_the_smoke_tier_has_every_paper():
    papers = {each.name.split("/")[0] for each in EXPERIMENTS if each.n_seeds("smoke")}
    assert papers == {"textgcn", *SMALL}


@pytest.mark.parametrize("experiment", PAPERS.values(), ids=lambda each: each.name)
def test_the_paper_tier_starts(experiment, every_encoder_is_tiny, tmp_path):
    settings = shrunk(experiment)
    if "vectors" in settings:
        write_word_vectors(tmp_path / "vectors.txt")
        settings["vectors"] = str(tmp_path / "vectors.txt")
    record = experiment.run("sample", 0, **settings)
    assert record.recipe == "paper"
    assert record.metrics
