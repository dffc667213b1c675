import json
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace

import pytest
import submitit

from nlprepro.benchmarks import cluster, experiment
from nlprepro.benchmarks.cells import accuracies
from nlprepro.benchmarks.experiment import Experiment, Records, ResultTable
from nlprepro.benchmarks.experiments.textgcn import runs
from nlprepro.benchmarks.plan import Job, Plan, make_plan
from nlprepro.benchmarks.run import run_here, run_job
from nlprepro.cli import bench
from nlprepro.common.runs.record import Record
from nlprepro.tests.made_up_runs import killed_once, made_up
from nlprepro.textgcn import TextGCNConfig

SETTINGS = {"epochs": 3, "drop_stop_words": False}
TRAINED = Experiment("textgcn/demo", runs.paper, "sample", SETTINGS, 2, 3, config=TextGCNConfig)


QUICK = Experiment("textgcn/quick", made_up, "mr", seeds=3, config=TextGCNConfig)


def missing(records, wanted=TRAINED, tier="cpu"):
    return [job.seeds for job in make_plan([wanted], records, tier).jobs]


@pytest.fixture
def in_process(monkeypatch):
    """Give the command one made-up table, and run its jobs without new processes."""

    def run(jobs, records, n_at_once):
        return ((job, run_job(job, records)) for job in jobs)

    table = ResultTable("textgcn-quick", "Quick", [QUICK], lambda r: [f"{len(r.of(QUICK))} runs"])
    monkeypatch.setattr(bench, "TABLES", [table])
    monkeypatch.setattr(bench, "run_here", run)


def test_only_what_is_missing_runs_and_a_failure_stops_nothing(tmp_path):
    records = Records(tmp_path)
    assert missing(records) == [[0, 1]]
    broken = replace(TRAINED, name="textgcn/broken", dataset="nowhere")
    ended = run_here([Job(broken, [0]), Job(TRAINED, [0, 1])], records, n_at_once=2)
    assert [job.experiment for job, error in ended if error] == [broken]
    found = records.of(TRAINED)
    assert [(record.seed, record.epochs) for record in found] == [(0, 3), (1, 3)]
    assert accuracies(found) == [100 * record.metrics["accuracy"] for record in found]

    assert missing(records) == []
    assert missing(records, tier="paper") == [[2]]
    assert missing(records, replace(TRAINED, settings={"epochs": 4})) == [[0, 1]]
    records.path(TRAINED, 1).write_text("{")
    assert missing(records) == [[1]]


def test_a_record_of_other_source_code_is_not_reused(tmp_path, monkeypatch):
    run_job(Job(QUICK, [0, 1, 2]), Records(tmp_path))
    assert missing(Records(tmp_path), QUICK) == []
    monkeypatch.setattr(experiment, "source_digest", lambda name: "changed")
    assert missing(Records(tmp_path), QUICK) == [[0, 1, 2]]


def test_two_calls_on_one_folder_run_each_seed_once(tmp_path):
    job = Job(replace(QUICK, settings={"calls": str(tmp_path / "calls")}), [0, 1, 2])
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(run_job, [job, job], [Records(tmp_path)] * 2))
    assert (tmp_path / "calls").read_text().split() == ["0", "1", "2"]


def test_a_killed_call_leaves_no_job_behind(tmp_path):
    script = """
from pathlib import Path
from nlprepro.benchmarks.experiment import Experiment, Records
from nlprepro.benchmarks.plan import Job
from nlprepro.benchmarks.run import run_here
from nlprepro.tests.made_up_runs import outliving
list(run_here([Job(Experiment("textgcn/long", outliving, "mr"), [0])], Records(Path())))
"""
    # The pipes close only when the job's process has ended too.
    ended = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, timeout=90, check=False
    )
    assert ended.returncode == -signal.SIGKILL


def test_cheap_jobs_go_first(tmp_path):
    guesses = {"unknown": None, "dear": 20, "cheap": 1}
    chosen = [replace(QUICK, name=f"textgcn/{n}", minutes=m) for n, m in guesses.items()]
    plan = make_plan(chosen, Records(tmp_path), "cpu")
    assert [job.seconds for job in plan.jobs] == [180, 3600, None]
    assert plan.summary() == "0 runs done, 9 to run, in over 63 min"


@pytest.mark.parametrize(("n_cores", "expected"), [(8, [250, 175, 160]), (2, [250, 175, 175])])
def test_only_jobs_of_one_core_shorten_the_plan_side_by_side(monkeypatch, n_cores, expected):
    monkeypatch.setattr("os.process_cpu_count", lambda: n_cores)
    narrow = [Job(QUICK, [0], seconds, on_one_core=True) for seconds in (60, 40, 50)]
    plan = Plan([*narrow, Job(QUICK, [0], 100)], 0)
    assert [plan.seconds(n) for n in (1, 2, 8)] == expected


def test_spare_cores_shorten_the_parallel_share_of_a_job(monkeypatch):
    monkeypatch.setattr("os.process_cpu_count", lambda: 4)
    experiment = replace(QUICK, parallel_share=0.8)
    narrow, wide = Job(experiment, [0], 100, on_one_core=True), Job(experiment, [0], 100)
    assert [narrow.seconds_among(n) for n in (1, 2, 4, 8)] == pytest.approx([40, 60, 100, 100])
    assert Plan([narrow, wide], 0).seconds() == pytest.approx(140)


def test_a_stand_in_is_named_and_replaces_no_real_record(repro, in_process, tmp_path):
    (tmp_path / "mine.csv").write_text("text,label\n")
    repro("bench", "--out", "o")
    assert "3 to run" in repro("bench", "--out", "o", "--stand-in", "MR=mine.csv").stderr
    assert "stands in for mr" in (tmp_path / "o/tables/textgcn-quick.md").read_text()
    written = [json.loads(path.read_text()) for path in tmp_path.glob("o/records/**/*.json")]
    assert sum("stand_ins" in each for each in written) == len(written) / 2 == 3
    assert "0 to run" in repro("bench", "--out", "o").stderr
    (tmp_path / "mine.csv").write_text("text,label\nchanged,1\n")
    experiment.stand_in_label.cache_clear()
    assert "3 to run" in repro("bench", "--out", "o", "--stand-in", "mr=mine.csv").stderr


def test_a_variant_stands_beside_the_unchanged_model(repro, in_process):
    # The gains are 1, 2 and 3 points: a mean of 2, give or take 4.303 / √3.
    shown = repro("bench", "textgcn", "--set", "layers=3").stdout
    assert "| 50.00 ± 0.00 (3) | 52.00 ± 1.00 (3) | +2.00 | -0.48 to +4.48 |" in shown


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing"], "textgcn-accuracy"),
        (["textgcn", "--dataset", "cnndm"], "They use"),
        (["textgcn", "--set", "layer=3"], "Did you mean 'layers'"),
        (["textgcn", "--set", "layers=deep"], "not a valid integer"),
        (["textgcn", "--set", "dropout=2"], "must be below 1"),
        (["textgcn", "--stand-in", "mr=absent.csv"], "does not exist"),
    ],
)
def test_bad_usage_is_refused_before_anything_runs(repro, tmp_path, arguments, message):
    assert message in repro("bench", *arguments, status=2).stderr
    assert list(tmp_path.iterdir()) == []


def test_missing_data_marks_the_table_with_the_cure(repro, tmp_path, monkeypatch):
    (tmp_path / "a-file").touch()  # so the download fails before it connects
    monkeypatch.setenv("REPRO_DATA", str(tmp_path / "a-file"))
    repro("bench", "textgcn-top-words", "--out", "o", status=1)
    assert "repro data fetch 20ng" in (tmp_path / "o/tables/textgcn-top-words.md").read_text()


def test_a_changed_record_is_named_once_and_run_again(repro, in_process, tmp_path):
    repro("bench", "--out", "o")
    path = tmp_path / "o/records/textgcn/quick/seed-1.json"
    path.write_text(path.read_text().replace('"accuracy": 0.5', '"accuracy": 0.9'))
    said = repro("bench", "--out", "o").stderr
    assert (said.count("seed-1.json"), "1 to run" in said) == (1, True)
    assert Record.read(path).metrics == {"accuracy": 0.5}


def test_a_shipped_stand_in_is_drawn_but_spares_no_real_run(tmp_path, monkeypatch):
    monkeypatch.setattr(experiment, "SHIPPED", tmp_path)
    run_job(Job(QUICK, [0]), Records(tmp_path, {"mr": "sample"}))
    assert len(Records(tmp_path).of(QUICK)) == 1
    assert missing(Records(tmp_path), QUICK) == [[0, 1, 2]]


def test_after_a_kill_no_finished_run_is_repeated_and_the_other_goes_on(tmp_path):
    killed = replace(QUICK, run=killed_once, settings={"calls": str(tmp_path / "calls")})
    job, records = Job(killed, [0, 1, 2]), Records(tmp_path)
    [(_, first)], [(_, second)] = (list(run_here([job], records)) for _ in range(2))
    assert (type(first), second) == (BrokenProcessPool, None)
    assert (tmp_path / "calls").read_text().split() == ["0", "1", "2"]
    assert list(tmp_path.glob(".checkpoints/*")) == []


def test_a_job_runs_through_submitit(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "POLL_SECONDS", 0.5)
    executor = submitit.AutoExecutor(tmp_path / "logs", cluster="local")
    job, records = Job(TRAINED, [0]), Records(tmp_path)
    assert list(cluster.run_on_cluster([job], records, executor)) == [(job, None)]
    assert missing(records) == [[1]]
