from riskbound.fitting import progress
from riskbound.fitting.progress import Progress
from tests.terminal import terminal


def work(reporter, rounds, each_step=lambda: None):
    for _ in range(rounds):
        with reporter.show("Scoring", 4) as advance:
            for _ in range(4):
                each_step()
                advance(1)


def test_a_log_gets_one_line_and_then_one_every_few_seconds(monkeypatch, capsys):
    ticks = []
    monkeypatch.setattr(progress, "monotonic", lambda: len(ticks))
    work(Progress(True), 3, lambda: ticks.append(1))
    out, err = capsys.readouterr()
    assert out == ""
    assert err.splitlines() == [
        "Scoring...",
        "Scoring, round 2: 1 of 4 (5 s)",
        "Scoring, round 3: 2 of 4 (10 s)",
    ]


def test_auto_shows_a_bar_on_a_terminal_only(capsys):
    work(Progress("auto"), 1)
    assert capsys.readouterr().err == ""
    with terminal() as screen:
        work(Progress(False), 1)
        assert screen.getvalue() == ""
        with Progress("auto").show("Scoring", 4) as advance:
            advance(3)
            screen.wait_for("3/4")
