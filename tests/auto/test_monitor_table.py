"""Watching a certificate on a log, from Python and from the command line."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.linear_model import LogisticRegression

import riskbound as rb
from riskbound.bounds.budget import Budget
from riskbound.evaluation.monitor import watch_stream
from riskbound.metrics.metric import Stream
from tests.coverage import assert_covers

COLUMNS = {"truth": "y", "prediction": "said"}


def rows(risks, seed=0):
    """Rows on which the sign of x is wrong with these chances."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=len(risks)).round(4)
    y = (x > 0) ^ (rng.random(len(risks)) < risks)
    return pd.DataFrame(
        {"x": x, "y": np.where(y, "yes", "no"), "said": np.where(x > 0, "yes", "no")}
    )


GOOD, BAD = rows(np.full(1500, 0.1), 1), rows(np.repeat([0.1, 0.45], [800, 400]), 2)
CERTIFICATE = rb.certify(GOOD.y, GOOD.said)
LIMIT = CERTIFICATE["error"].upper


def watch(log, certificate=CERTIFICATE, **options):
    return rb.monitor_table(certificate, log, **COLUMNS, **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("monitor") / "run"
    table = GOOD[["x", "y"]]
    rb.select(table, "y", models="linear", metrics=["error", "brier", "roc_auc"]).save(path)
    return path


def test_python_equals_the_command(cli, folder, tmp_path):
    BAD.to_csv(log := tmp_path / "log.csv", index=False)
    result, printed = rb.monitor_table(folder, log), cli("monitor", folder, log)
    assert (printed.status, printed.out) == (1, f"{result}\n")
    assert f"Alarm at line {result.alarm_at + 1}:" in result.headline
    assert 800 < result.alarm_at < 950
    assert [w.claim.metric for w in result.watches] == ["error", "brier"]
    assert [w.result.threshold for w in result.watches] == [40, 40]
    assert len(result.unwatched) == 1
    document = json.loads(cli("monitor", folder, log, "--json").out)
    assert document == json.loads(result.to_json())
    assert rb.monitor_table(rb.load(folder), BAD).alarm_at == document["alarm"]["row"]


def test_silence_exits_0_and_promises_nothing(cli, folder, tmp_path):
    BAD[:800].to_csv(log := tmp_path / "log.csv", index=False)
    printed = cli("monitor", folder, log)
    assert printed.status == 0
    assert "no guarantee" in (headline := printed.out.splitlines()[0])
    assert "Not watched" in headline


def test_shifted_columns_do_not_stop_it(folder):
    assert rb.monitor_table(folder, BAD.assign(x=1000 + BAD.x)).alarm_at < 100


def test_a_bare_certificate_is_verified_and_needs_columns(cli, tmp_path):
    BAD.to_csv(log := tmp_path / "log.csv", index=False)
    (file := tmp_path / "certificate.json").write_text(CERTIFICATE.to_json())
    assert "--truth with --prediction" in cli("monitor", file, log).err
    assert cli("monitor", file, log, "--truth", "y", "--prediction", "said").status == 1
    forged = replace(CERTIFICATE, claims=(replace(CERTIFICATE["error"], upper=0.01),))
    file.write_text(forged.to_json())
    assert cli("monitor", file, log, "--truth", "y", "--prediction", "said").status == 2


@pytest.mark.parametrize("as_array", [False, True])
def test_a_search_predicts_or_takes_logged_predictions(as_array):
    X = GOOD[["x"]].to_numpy() if as_array else GOOD[["x"]]
    search = rb.CertifiedSearch(LogisticRegression(), {"tol": [1e-3, 1e-4]}).fit(X, GOOD.y)
    assert 800 < watch(BAD, search).alarm_at < 950
    assert 800 < rb.monitor_table(search, BAD[["y", "x"]], truth="y").alarm_at < 950


@pytest.mark.parametrize(
    ("metric", "counted"),
    [
        ("accuracy", BAD.y.notna()),
        ("recall", BAD.y == "yes"),
        ("specificity", BAD.y == "no"),
        ("precision", BAD.said == "yes"),
        ("npv", BAD.said == "no"),
    ],
)
def test_a_rate_is_fed_its_own_rows(metric, counted):
    certificate = rb.certify(GOOD.y, GOOD.said, metrics=metric)
    expected = rb.monitor((BAD.y != BAD.said)[counted], 1 - certificate[metric].lower)
    result = watch(BAD.assign(y=BAD.y.str.upper()), certificate)
    np.testing.assert_allclose(result.evidence, expected.evidence)
    assert result.alarm_at == np.flatnonzero(counted)[expected.alarm_at - 1] + 1
    assert "below the limit" in result.headline


def test_regression_uses_the_claims_cap_and_quantile():
    rng = np.random.default_rng(0)
    metrics = ["capped_mse", "error_quantile"]
    certificate = rb.certify(rng.normal(size=900), np.zeros(900), metrics=metrics, cap=4)
    y = rng.normal(size=600) * np.repeat([1, 3], 300)
    squared, quantile = watch(pd.DataFrame({"y": y, "said": 0}), certificate).watches
    capped = rb.monitor(np.minimum(y**2, 4), certificate["capped_mse"].upper, loss_range=(0, 4))
    beyond = rb.monitor(np.abs(y) > certificate["error_quantile"].upper, 0.1)
    np.testing.assert_allclose(squared.result.evidence, capped.evidence)
    np.testing.assert_allclose(quantile.result.evidence, beyond.evidence)
    given = rb.monitor_table(certificate, pd.DataFrame({"se": y**2}), loss="se")
    np.testing.assert_allclose(given.evidence, capped.evidence)


def test_scores_are_watched_from_below():
    scores = np.random.default_rng(0).integers(5, 11, 500)
    certificate = rb.certify_losses(scores, loss_range=(0, 10), higher_is_better=True)
    assert rb.monitor_table(certificate, pd.DataFrame({"s": scores}), score="s").alarm_at is None
    assert rb.monitor_table(certificate, pd.DataFrame({"s": scores - 3}), score="s").alarm_at
    with pytest.raises(rb.Refusal, match="each row's score"):
        rb.monitor_table(certificate, pd.DataFrame({"s": scores}), loss="s")
    with pytest.raises(rb.Refusal, match="outside the certified range"):
        rb.monitor_table(certificate, pd.DataFrame({"s": scores * 10}), score="s")


def test_what_cannot_be_watched_is_named_or_refused():
    both = rb.certify(GOOD.y, GOOD.said, metrics=["error", "f1", "recall"], by=GOOD.x > 1)
    assert len(watch(BAD, both).unwatched) == 2
    assert watch(BAD, both, metrics="recall").first.result.threshold == 20
    for certificate, options, words in [
        (both, {"metrics": "f1"}, "no mean over rows"),
        (both, {"metrics": "npv"}, "no claim about"),
        (rb.certify([0, 1], [1, 0]), {}, "rules nothing out"),
        (rb.certify(GOOD.y == "yes", GOOD.x > 0, metrics="specificity"), {}, "lacks the class"),
    ]:
        with pytest.raises(rb.Refusal, match=words):
            watch(BAD, certificate, **options)


def test_classes_coded_in_two_ways_are_refused(folder):
    with pytest.raises(rb.Refusal, match="alike"):
        watch(GOOD.assign(said=1 * (GOOD.x > 0)))
    with pytest.raises(rb.Refusal, match="alike"):
        rb.monitor_table(folder, BAD.assign(y=1 * (BAD.y == "yes")))


def test_groups_count_once_in_order_of_their_first_rows():
    certificate = rb.certify(GOOD.y, GOOD.said, groups=np.arange(1500) // 3)
    log = BAD.assign(who=np.random.default_rng(0).integers(0, 300, len(BAD)))
    means = (log.y != log.said).groupby(log.who, sort=False).mean()
    expected = rb.monitor(means, certificate["error"].upper, loss_range=(0, 1))
    np.testing.assert_allclose(watch(log, certificate, groups="who").evidence, expected.evidence)
    with pytest.raises(rb.Refusal, match="about groups"):
        watch(log, certificate)


def test_time_orders_the_rows_and_unlabelled_ones_are_skipped():
    log = BAD.assign(at=pd.date_range("2024-01-01", periods=len(BAD), freq="h"))
    log.loc[::10, "y"] = None
    ordered, shuffled = watch(log, time="at"), log.sample(frac=1, random_state=0)
    result = watch(shuffled, time="at")
    assert shuffled.index[result.alarm_at - 1] + 1 == ordered.alarm_at
    assert result.n_unlabelled == 120
    assert "(2024-02-" in result.headline


def test_a_runs_own_time_column_and_date_order_are_used():
    days = pd.date_range("2020-01-01", periods=1500).strftime("%d/%m/%Y")
    run = rb.select(GOOD[["x", "y"]].assign(day=days), "y", time="day", models="linear")
    log = BAD[:3].assign(day=["01/03/2025", "02/02/2025", "03/01/2025"])
    assert rb.monitor_table(run, log).places.rows.tolist() == [3, 2, 1]


@pytest.mark.parametrize("kind", ["sorted", "sorted and independent", "all alike"])
def test_shared_stamps_ring_no_false_alarm(kind):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(40):
        losses = rng.random((20, 1 if kind == "all alike" else 200)) < LIMIT
        losses = np.sort(np.broadcast_to(losses, (20, 200))).ravel()
        log = pd.DataFrame({"day": np.arange(4000) // 200, "loss": 1 * losses})
        options = {"time": "day", "independent": "independent" in kind}
        alarms += bool(rb.monitor_table(CERTIFICATE, log, loss="loss", **options).alarm_at)
    assert_covers(alarms, 40)


def test_a_breach_is_seen_through_shared_stamps_or_refused():
    assert watch(BAD.assign(day=BAD.index // 10), time="day").alarm_at % 10 == 0
    recent = rows(np.repeat([0.05, 0.6], [4900, 100]))
    assert "would ring" in watch(recent.assign(day=recent.index // 100), time="day").headline
    coarse = BAD.assign(month=BAD.index // 400)
    with pytest.raises(rb.Refusal, match="3 time stamps are too few to ring"):
        watch(coarse, time="month")
    assert watch(coarse, time="month", independent=True).alarm_at > 800


@pytest.mark.parametrize("by", ["y", "said", "wrong"])
def test_a_sorted_log_is_refused_unless_its_order_is_given(by):
    log = GOOD.assign(wrong=GOOD.y != GOOD.said, at=GOOD.index).sort_values(by, kind="stable")
    with pytest.raises(rb.Refusal, match="sorted by"):
        watch(log)
    assert watch(log, time="at").alarm_at is None


@pytest.mark.parametrize(
    "log",
    [
        pd.concat([GOOD, GOOD[-10:]]),
        pd.concat([GOOD, GOOD])[["y", "said"]],
        GOOD.loc[GOOD.index.repeat(2), ["y", "said"]],
        GOOD.assign(case_id=GOOD.index).loc[[*range(99), 5]],
    ],
    ids=["overlap", "whole", "each", "id"],
)
def test_rows_fed_twice_are_refused(log):
    with pytest.raises(rb.Refusal, match="fed twice"):
        watch(log)


def test_ordinary_logs_are_not_refused():
    for seed, n in enumerate([1, 2, 5, 30, 200, 5000] * 4):
        log = rows(np.full(n, 0.1), seed)
        watch(log[["y", "said"]].assign(hour=log.index % 24))
    watch(GOOD.sample(3000, replace=True, random_state=0))


@pytest.mark.parametrize("name", ["plot.png", "plot.svg"])
def test_the_plot_replaces_nothing_unasked(cli, folder, tmp_path, name):
    BAD.to_csv(log := tmp_path / "log.csv", index=False)
    (out := tmp_path / name).write_text("mine")
    command = ["monitor", folder, log, "--prediction", "said", "--out", out]
    assert (cli(*command).status, out.read_text()) == (2, "mine")
    assert cli(*command, "--overwrite").status == 1
    assert out.read_bytes().startswith((b"\x89PNG", b"<?xml"))


@pytest.mark.parametrize("losses", [[0], [0] * 50_000 + [1] * 20])
def test_the_plot_marks_the_alarm(losses):
    result = rb.monitor(losses)
    for ax in rb.report.plot_monitor(result, figure=Figure()).axes:
        marks = [line.get_xdata()[0] for line in ax.lines if line.get_label() == "alarm"]
        assert marks == [result.alarm_at] * bool(result.alarm_at)


def days_of(sizes, risks, seed=0):
    days = np.repeat(np.arange(len(sizes)), sizes)
    return rows(np.asarray(risks)[days], seed).assign(day=days)


def test_a_small_stamp_weighs_little():
    log = days_of(([200] * 5 + [2] * 2) * 60, ([0.08] * 5 + [0.9] * 2) * 60)
    result = watch(log, time="day")
    assert result.alarm_at is None
    assert result.first.result.measured == pytest.approx(np.mean(log.y != log.said))


def test_a_later_large_stamp_changes_no_earlier_evidence():
    log = days_of([10] * 30 + [500], [0.1] * 30 + [0.05])
    earlier, whole = watch(log[:300], time="day"), watch(log, time="day")
    np.testing.assert_allclose(whole.evidence[:30], earlier.evidence, rtol=1e-12)


def test_a_breach_on_the_large_stamps_does_not_exit_0():
    log = days_of(([20] * 6 + [800]) * 8, ([0.01] * 6 + [0.35]) * 8)
    with pytest.raises(rb.Refusal, match=r"measured 29.\d%.*too few to ring"):
        watch(log, time="day")


def test_stamps_of_any_size_at_the_limit_ring_rarely():
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        sizes, losses = rng.geometric(0.05, 300), (rng.random(300) < 0.2).astype(float)
        stream = Stream(losses, 0.2, (0.0, 1.0), "loss", "percent")
        alarms += bool(watch_stream(stream, Budget.of(0.05), 10, sizes=sizes).alarm_at)
    assert_covers(alarms, 200)


def test_the_training_table_is_no_news(folder):
    whole, new = rb.monitor_table(folder, pd.concat([GOOD, BAD])), rb.monitor_table(folder, BAD)
    assert whole.alarm_at == len(GOOD) + new.alarm_at
    assert "Skipped the first 1,500 rows" in str(whole)
    with pytest.raises(rb.Refusal, match="chosen and certified on"):
        rb.monitor_table(folder, GOOD)
