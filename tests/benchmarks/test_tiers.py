"""What each tier promises. `make smoke` runs the smoke tier."""

import pytest

from nlprepro.benchmarks.catalogue import TABLES
from nlprepro.benchmarks.experiment import SHIPPED, Records
from nlprepro.benchmarks.plan import experiments_of, make_plan
from nlprepro.tests.stored import STORED

EXPERIMENTS = experiments_of(TABLES)
SMALL = {
    "bertgcn": {"drop_stop_words": False, "hidden_size": 4, "finetune_rate": 0.01},
    "probing": {"tasks": ["entities"], "steps": 2},
    "snowball": {"corpus": "sample", "counts": {"5": 2}, "pretrain_steps": 2},
    "bertsum": {},
}


def shrunk(experiment):
    paper = experiment.name.split("/")[0]
    settings = {**experiment.settings, **SMALL[paper], "epochs": 1}
    return settings if "vectors" in settings else settings | {"encoder": str(STORED / "encoder")}


# Those that differ only in their data, encoder or λ become one experiment.
PAPERS = {
    repr(sorted((shrunk(each) | {"lambda_": None}).items())): each
    for each in EXPERIMENTS
    if each.settings.get("recipe") == "paper" and not each.seeds
}


def test_every_job_of_the_cpu_tier_has_its_records():
    shipped = Records(SHIPPED)
    assert [each.name for each in EXPERIMENTS if len(shipped.of(each)) < each.seeds] == []


def test_two_cores_finish_the_cpu_tier_in_time(tmp_path):
    seconds = [job.seconds for job in make_plan(EXPERIMENTS, Records(tmp_path), "cpu").jobs]
    assert max(seconds) < 90 * 60
    assert sum(seconds) < 12 * 60 * 60


def test_the_smoke_tier_has_every_paper():
    papers = {each.name.split("/")[0] for each in EXPERIMENTS if each.n_seeds("smoke")}
    assert papers == {"textgcn", *SMALL}


@pytest.mark.parametrize("experiment", PAPERS.values(), ids=lambda each: each.name)
def test_the_paper_tier_starts(experiment, offline, tmp_path):
    settings = shrunk(experiment)
    if "vectors" in settings:
        words = "the of and a in is was has by to".split()  # noqa: SIM905
        lines = [f"{word} {n} 1 {n % 3} 2\n" for n, word in enumerate(words)]
        (tmp_path / "vectors.txt").write_text("".join(lines))
        settings["vectors"] = str(tmp_path / "vectors.txt")
    record = experiment.run("sample", 0, **settings)
    assert record.recipe == "paper"
    assert record.metrics
