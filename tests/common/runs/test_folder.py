import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from nlprepro.common.errors import InputError
from nlprepro.common.runs.folder import MANIFEST, RunFolder
from nlprepro.common.runs.store import load_model, save_model
from nlprepro.common.training.progress import speaking

OUT = Path("out")
OLD = {"result.json": "old", "report.html": "old", "model/a": "old", "model/encoder/b": "old"}
NEW = {"result.json": "new", "model/a": "new", "extra/c": "new"}


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with speaking():
        yield


def folder(out=OUT, fingerprint="same", **options):
    return RunFolder(out, "textgcn-a/b", fingerprint=fingerprint, **options)


def finish(files, out=OUT, **options):
    with folder(out, **options) as run:
        for name, text in files.items():
            (run.staging / name).parent.mkdir(parents=True, exist_ok=True)
            (run.staging / name).write_text(text)
    return run


def interrupt(out=OUT, checkpoint=None, **options):
    with pytest.raises(KeyboardInterrupt), folder(out, **options) as run:  # noqa: PT012
        (run.staging / "result.json").write_text("half")
        if checkpoint:
            (run.checkpoints / "state").write_text(checkpoint)
        raise KeyboardInterrupt
    return run


def content(out=OUT):
    files = (path for path in out.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {path.relative_to(out).as_posix(): path.read_text() for path in files}


def test_a_new_run_replaces_the_old_one_whole():
    finish(OLD)
    assert content() == OLD
    finish(NEW)
    assert content() == NEW
    assert {path.name for path in OUT.iterdir()} == {MANIFEST, "result.json", "model", "extra"}
    assert not (OUT / "model/encoder").exists()


def test_the_current_folder_can_be_the_output():
    finish(OLD, Path())
    finish(NEW, Path())
    assert content(Path()) == NEW


def test_runs_without_a_place_each_get_their_own():
    first, second = finish(OLD, None).path, finish(NEW, None).path
    assert first.parent == Path("runs")
    assert first.name.startswith("textgcn-a-b-")
    assert (content(first), content(second)) == (OLD, NEW)


def test_added_and_changed_files_survive(capsys):
    finish(OLD)
    (OUT / "extra").write_text("in the way")
    for name in ("notes.txt", "model/notes.txt", "result.json", "report.html"):
        (OUT / name).write_text("mine")
    finish(NEW)
    assert "kept as result.kept-1.json" in capsys.readouterr().err
    (OUT / "result.json").write_text("mine again")
    finish(NEW)
    assert content() == NEW | {
        "notes.txt": "mine",
        "model/notes.txt": "mine",
        "result.kept-1.json": "mine",
        "result.kept-2.json": "mine again",
        "report.kept-1.html": "mine",
        "extra.kept-1": "in the way",
    }


def test_earlier_outputs_that_are_now_inputs_survive():
    finish(OLD)
    finish(NEW, inputs=[(OUT / "result.json").resolve(), OUT / "model/encoder"])
    assert content() == NEW | {"result.kept-1.json": "old", "model/encoder/b": "old"}


@pytest.mark.skipif(sys.platform == "win32", reason="links need privileges")
def test_a_link_is_not_written_through():
    finish(OLD)
    elsewhere = (OUT / "model").rename("elsewhere").resolve()
    (OUT / "model").symlink_to(elsewhere)
    finish(NEW)
    assert content(elsewhere) == {"a": "old", "encoder/b": "old"}
    assert (OUT / "model.kept-1").readlink() == elsewhere


def test_with_a_damaged_manifest_nothing_is_discarded():
    finish({"result.json": "old"})
    (OUT / MANIFEST).write_text("{")
    finish(NEW)
    assert content() == NEW | {"result.kept-1.json": "old"}


@pytest.mark.parametrize(
    ("out", "message"),
    [(".", "not a run's folder"), ("thesis", "is a file"), ("thesis/run", "Cannot write")],
)
def test_other_places_are_refused_untouched(out, message):
    Path("thesis").write_text("mine")
    with pytest.raises(InputError, match=message):
        finish(NEW, Path(out))
    assert list(Path().iterdir()) == [Path("thesis")]


def test_a_folder_in_use_is_refused():
    with folder() as run:
        (run.staging / "result.json").write_text("first")
        with pytest.raises(InputError, match="Another process"):
            finish(NEW)
    assert content() == {"result.json": "first"}


@pytest.mark.parametrize("out", [None, Path("deep/er/out")])
def test_a_failed_first_run_leaves_nothing(out):
    interrupt(out)
    assert list(Path().iterdir()) == []


def test_a_failed_run_leaves_the_previous_one():
    finish(OLD)
    interrupt()
    assert content() == OLD


def test_resuming_needs_the_same_fingerprint(capsys):
    interrupt(checkpoint="epoch 3")
    assert "--resume" in capsys.readouterr().err
    interrupt(fingerprint="a mistyped command")
    with pytest.raises(InputError, match="settings have changed"):
        finish(NEW, fingerprint="other", resume=True)
    with folder(resume=True) as run:
        assert run.resumed
        assert content(run.checkpoints) == {"state": "epoch 3"}
    assert content() == {}


def test_without_resume_checkpoints_are_not_used():
    interrupt(checkpoint="epoch 3")
    with folder() as run:
        assert content(run.checkpoints) == {}


def test_resume_does_not_replace_a_different_finished_run():
    finish(OLD)
    with pytest.raises(InputError, match="settings have changed"):
        finish(NEW, fingerprint="other", resume=True)
    assert content() == OLD


@pytest.mark.parametrize("out", [OUT, None])
def test_with_nothing_to_resume_a_run_starts_afresh(out, capsys):
    assert not finish(NEW, out, resume=True).resumed
    assert "starts afresh" in capsys.readouterr().err


def test_resume_finds_the_latest_matching_run():
    os.utime(interrupt(None, "older").checkpoints, (1, 1))
    latest = interrupt(None, "latest")
    interrupt(None, "unrelated", fingerprint="other")
    assert finish(NEW, None, resume=True).path == latest.path


@pytest.mark.parametrize("failing", range(9))
def test_an_error_at_any_step_of_publishing_is_undone(monkeypatch, failing):
    finish(OLD)
    steps, rename = iter(range(100)), Path.rename

    def rename_or_fail(source, target):
        if next(steps) == failing:
            raise PermissionError(13, "The file is open elsewhere")
        return rename(source, target)

    monkeypatch.setattr(Path, "rename", rename_or_fail)
    with pytest.raises(InputError, match="open elsewhere"):
        finish(NEW)
    assert content() == OLD


def test_a_kill_at_any_step_of_publishing_is_undone(monkeypatch):
    def save(system):
        with folder() as run:
            save_model(run.staging / "model", system, {}, {})
            (run.staging / "result.json").write_text(system)

    save("old")
    before, snapshots, rename = content(), [], Path.rename

    def rename_and_snapshot(source, target):
        rename(source, target)
        copy = Path(f"killed-{len(snapshots)}")
        snapshots.append(shutil.copytree(OUT, copy, ignore=shutil.ignore_patterns("lock")))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", rename_and_snapshot)
        save("new")
    assert len(snapshots) == 10
    for killed in snapshots:
        assert load_model(killed / "model").system == "old"
        interrupt(killed)
        assert content(killed) == before


def test_a_killed_process_frees_the_folder_and_can_be_resumed():
    code = """
import os, pathlib
from nlprepro.common.runs.folder import RunFolder
with RunFolder(pathlib.Path("out"), "x", fingerprint="same") as run:
    (run.checkpoints / "state").write_text("epoch 3")
    (run.staging / "half").touch()
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert finish(NEW, resume=True).resumed
    assert content() == NEW
