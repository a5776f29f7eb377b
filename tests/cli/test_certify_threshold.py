"""certify --choose-threshold and --threshold, and what reads their runs."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from scipy import special

import riskbound as rb

COLUMNS = ("--truth", "fraud", "--probability", "p")
RECALL = ("--choose-threshold", "--require", "recall>=90%")


def scored(seed=0, gap=3):
    generator = np.random.default_rng(seed)
    y = generator.random(600) < 0.3
    p = special.expit(2 * (generator.normal(size=600) + gap * (y - 0.5)))
    return pd.DataFrame({"fraud": np.where(y, "yes", "no"), "p": p})


@pytest.fixture
def file(tmp_path):
    scored().to_csv(tmp_path / "scores.csv", index=False)
    return tmp_path / "scores.csv"


@pytest.mark.parametrize(
    "flags",
    [RECALL, ("--threshold", 0.3), ("--choose-threshold", "--abstain", "--require", "error<=5%")],
)
def test_a_run_is_drawn_verified_and_recounted(cli, file, tmp_path, flags):
    made = cli("certify", file, *COLUMNS, *flags, "--out", tmp_path / "run")
    assert made.status == 0
    assert "or more:" in made.out.splitlines()[0]
    assert 'aria-label="The trade-off' in (tmp_path / "run/report.html").read_text(encoding="utf-8")
    checked = cli("verify", tmp_path / "run", "--data", file)
    assert checked.status == 0
    assert "report.html is the page that these files give" in checked.out
    scored().assign(p=lambda rows: rows["p"] * 0.99).to_csv(file, index=False)
    assert cli("verify", tmp_path / "run", "--data", file).status == 1


def test_the_command_and_python_agree(cli, file):
    rows = scored()
    chosen = rb.choose_threshold(rows["fraud"], rows["p"], "recall>=90%")
    printed = rb.Certificate.from_json(cli("certify", file, *COLUMNS, *RECALL, "--json").out)
    assert (printed.claims, printed.scope) == (chosen.certificate.claims, chosen.certificate.scope)


def test_a_run_from_python_is_recounted_with_its_learning_rows(tmp_path):
    rows, other = scored(), scored(1)
    data = {"y_true": rows["fraud"], "y_score": rows["p"], "learning": (other["fraud"], other["p"])}
    chosen = rb.choose_threshold(**data, require="precision>=85%")
    rb.save_certificate(tmp_path / "run", chosen.certificate)
    assert rb.verify(tmp_path / "run", data).recounted


def test_a_target_out_of_reach_exits_1_and_saves_nothing(cli, file, tmp_path):
    flags = ("--choose-threshold", "--require", "recall>=99.9%", "--out", tmp_path / "run")
    result = cli("certify", file, *COLUMNS, *flags)
    assert (result.status, result.out) == (1, "")
    assert "rows in all" in result.err
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (("--choose-threshold",), "--require"),
        ((*RECALL, "--threshold", 0.5), "not both"),
        ((*RECALL, "--anytime"), "no bound with --anytime"),
        ((*RECALL, "--two-sided"), "no bound with --two-sided"),
        ((*RECALL, "--all-or-nothing"), "Leave out --all-or-nothing"),
        (("--abstain",), "needs --choose-threshold or --threshold"),
        (("--threshold", "nan"), "finite number"),
        (("--require", "recall>=90%"), "with --threshold or --choose-threshold"),
    ],
)
def test_bad_usage_exits_2(cli, file, flags, words):
    result = cli("certify", file, *COLUMNS, *flags)
    assert result.status == 2
    assert words in result.err


def test_a_classifiers_scores_under_the_wrong_flag_are_sent_to_the_right_one(cli, file):
    result = cli("certify", file, "--truth", "fraud", "--score", "p", *RECALL)
    assert (result.status, "scores as --probability" in result.err) == (2, True)


@pytest.mark.parametrize(("threshold", "side"), [(50, "above"), (-1, "below"), (0.5, None)])
def test_a_threshold_on_another_scale_is_pointed_out(cli, file, threshold, side):
    printed = cli("certify", file, *COLUMNS, "--threshold", threshold).out
    assert (f"is {side} every tested score" in printed) == bool(side)
    assert ("every tested score" in printed) == bool(side)


def test_the_monitor_watches_decisions_at_the_threshold_and_refuses_abstention():
    rows, columns = scored(), {"truth": "fraud", "prediction": "said"}
    chosen = rb.choose_threshold(rows["fraud"], rows["p"], "recall>=90%")

    def log(gap):
        later = scored(1, gap)
        return later.assign(said=np.where(later["p"] >= chosen.threshold, "yes", "no"))

    quiet = rb.monitor_table(chosen.certificate, log(3), **columns)
    assert quiet.alarm_at is None
    assert repr(chosen.threshold) in str(quiet)
    assert rb.monitor_table(chosen.certificate, log(1), **columns).alarm_at
    declining = rb.choose_threshold(rows["fraud"], rows["p"], "error<=5%", abstain=True)
    with pytest.raises(rb.Refusal, match="which rows the model declined"):
        rb.monitor_table(declining.certificate, log(3), **columns)
    groups = np.arange(len(rows)) // 2
    grouped = rb.choose_threshold(rows["fraud"], rows["p"], "recall>=80%", groups=groups)
    watched = rb.monitor_table(grouped.certificate, log(3).assign(g=groups), groups="g", **columns)
    assert [*watched.unwatched] == ["precision (class yes)"]


def test_the_plot_shows_the_point_and_its_guarantee():
    rows = scored()
    certificate = rb.choose_threshold(rows["fraud"], rows["p"], "recall>=90%").certificate
    panels = rb.report.plot_trade_off(certificate, ax=Figure().add_subplot()).child_axes
    for panel, name in zip(panels, ["specificity", "precision"], strict=True):
        x, y = certificate["recall"], certificate[name]
        curve, point = (line.get_xydata() for line in panel.lines)
        assert point.tolist() == [[x.estimate, y.estimate]]
        assert np.isclose(curve, point).all(axis=1).any()
        assert panel.patches[0].get_xy() == (x.lower, y.lower)
