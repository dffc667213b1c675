import pytest

from nlprepro.common.training import progress as module
from nlprepro.common.training.progress import duration, note, printable, progress, speaking


@pytest.fixture(autouse=True)
def no_terminal(monkeypatch):
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "TTY_INTERACTIVE"):
        monkeypatch.delenv(name, raising=False)


def run_job(monkeypatch, steps, seconds_a_step, total):
    now = 0
    monkeypatch.setattr(module, "monotonic", lambda: now)
    with progress("Training [/x]", total) as job:
        for _ in range(steps):
            now += seconds_a_step
            job.advance(train_loss=0.123456)


def test_python_users_hear_nothing(monkeypatch, capsys):
    with speaking():
        pass
    note("hello")
    run_job(monkeypatch, 100, 1, 100)
    assert capsys.readouterr() == ("", "")


def test_a_note_is_one_unwrapped_line_of_plain_text(capsys):
    text = "[bold]한국어[/] :smile: " + "long " * 40 + "end"
    with speaking():
        note(text + "\x1b[2J")
    assert capsys.readouterr() == ("", text + "\\x1b[2J\n")


def test_printable_spells_out_codes_and_keeps_layout():
    assert printable("a\tb\nc\r\x07\x9b\u202e\udc80é") == "a\tb\nc\\r\\x07\\x9b\\u202e\\udc80é"


def test_a_short_job_is_silent(monkeypatch, capsys):
    with speaking():
        run_job(monkeypatch, 40, 0.1, 40)
    assert capsys.readouterr() == ("", "")


def test_a_long_job_gives_its_time_early_and_then_seldom(monkeypatch, capsys):
    with speaking():
        run_job(monkeypatch, 60, 1, 1205)
    assert capsys.readouterr().err.splitlines() == [
        "Training [/x]: 5/1,205, about 20 min left, train loss 0.1235",
        "Training [/x]: 35/1,205, about 20 min left, train loss 0.1235",
    ]


def test_a_job_of_unknown_length_counts_its_steps(monkeypatch, capsys):
    with speaking():
        run_job(monkeypatch, 6, 1, None)
    assert capsys.readouterr().err == "Training [/x]: 5 done, train loss 0.1235\n"


def test_a_terminal_gets_a_bar_and_results_stay_on_standard_output(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with speaking(), progress("Training [/x]", 4) as job:
        job.advance(3, loss=0.5)
        print("result")
    out, err = capsys.readouterr()
    assert out == "result\n"
    assert all(part in err for part in ("Training [/x]", "3/4", "loss 0.5"))


@pytest.mark.parametrize(
    ("seconds", "text"), [(0.2, "1 s"), (45, "45 s"), (600, "10 min"), (9000, "2.5 h")]
)
def test_duration(seconds, text):
    assert duration(seconds) == text
