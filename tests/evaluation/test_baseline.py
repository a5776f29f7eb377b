from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import riskbound as rb
from benchmarks.audit.comparisons import audit, patients
from riskbound.evaluation.baseline_comparison import BaselineComparison
from tests.coverage import assert_covers

OLD, NEW = np.arange(400) < 300, (np.arange(400) >= 12) & (np.arange(400) < 308)  # 12 lost, 8 won
ROWS = patients(np.random.default_rng(0), 600)
THREE = ["sensitivity", "specificity", "roc_auc"]


def test_one_side_of_each_difference_has_an_equal_share():
    result = rb.compare({"a": NEW, "old": OLD, "b": OLD}, baseline="OLD")
    claims = result.certificate.claims
    assert [(c.of, c.side, c.delta) for c in claims] == [
        ("a - old", "lower", 0.025),
        ("b - old", "lower", 0.025),
    ]
    both = rb.compare({"a": NEW, "old": OLD}).difference("a", "old")
    assert result.difference("a", "old").lower == pytest.approx(both.lower)
    assert result.means == pytest.approx({"old": 0.75, "a": 0.74, "b": 0.75})
    with pytest.raises(KeyError, match="less 'old'"):
        result.difference("old", "a")


def test_scores_and_losses_are_worded_alike_and_signed_in_their_own_units():
    scores = rb.compare({"old": OLD, "new": NEW}, baseline="old")
    losses = rb.compare({"old": ~OLD, "new": ~NEW}, baseline="old", higher_is_better=False)
    assert scores.difference("new").lower == pytest.approx(-losses.difference("new").upper)
    assert "new is at most 0.0315 worse than old in mean score" in scores.headline
    assert "new is at most 0.0315 worse than old in mean loss" in losses.headline
    assert "Worse means higher mean loss." in str(losses)
    better = rb.compare({"old": ~OLD, "new": OLD}, baseline="old")
    assert "new is at least 0.423 better than old" in better.headline
    both = rb.compare({"old": OLD, "new": NEW}, baseline="old", two_sided=True)
    assert "between 0.0355 worse and 0.0148 better" in both.headline


def test_the_paired_bound_covers_exactly_and_is_tight():
    n, worst = 12, 0.0
    cells = [(w, k) for w, k in product(range(n + 1), repeat=2) if w + k <= n]
    lowers = []
    for wins, losses in cells:
        gaps = np.repeat([1, -1, 0], [wins, losses, n - wins - losses])
        result = rb.compare({"new": gaps > 0, "old": gaps < 0}, baseline="old")
        lowers.append(result.difference("new").lower)
    counts = [(w, k, n - w - k) for w, k in cells]
    for win, loss in product(np.linspace(0, 1, 41), repeat=2):
        if win + loss <= 1:
            chances = stats.multinomial.pmf(counts, n, [win, loss, max(0, 1 - win - loss)])
            worst = max(worst, chances @ (np.array(lowers) > win - loss))
    assert 0.045 < worst <= 0.05


def test_paired_metrics_measure_what_each_model_does():
    result = rb.compare(**ROWS, metrics=[*THREE, "error"], own_bounds=True)
    truth = ROWS["y_true"]
    for metric in (*THREE, "error"):
        own = {
            name: rb.certify(truth, ROWS["y_pred"][name], y_score=scores, metrics=metric)[metric]
            for name, scores in ROWS["y_score"].items()
        }
        claim = result.difference("new", metric=metric)
        assert claim.estimate == pytest.approx(own["new"].estimate - own["old"].estimate)
        assert (claim.side, claim.n) == (own["new"].side, own["new"].n)
        assert result.own("old", metric=metric).estimate == pytest.approx(own["old"].estimate)
        assert result.entry(claim).theirs == pytest.approx(own["old"].estimate)
    assert result.entry(result.difference("new", metric="roc_auc")).theirs == pytest.approx(
        roc_auc_score(truth, ROWS["y_score"]["old"])
    )
    assert sum(claim.delta for claim in result.certificate.claims) == pytest.approx(0.05)
    assert result.certificate.verify()


@pytest.mark.parametrize("kind", ["paired AUC", "the same, 3 scans a patient"])
def test_paired_claims_cover(kind):
    runs = audit([300], 120, [kind])
    assert_covers(runs["missed"].sum(), len(runs))
    assert runs["slack"].mean() < 0.09


def test_the_paired_auc_is_near_the_least_margin_that_its_scatter_allows():
    claims = [
        rb.compare(**patients(np.random.default_rng(seed), 4000), metrics="roc_auc").difference(
            "new"
        )
        for seed in range(40)
    ]
    floor = 1.645 * np.std([claim.estimate for claim in claims])
    assert floor < np.mean([claim.estimate - claim.lower for claim in claims]) < 2 * floor


def test_subgroups_and_keyed_columns():
    ids = [f"q{i}" for i in range(400)]
    site = pd.Series(np.where(np.arange(400) < 100, "A", "B"), ids, name="site")
    scores = {"old": pd.Series(OLD, ids), "new": pd.Series(NEW, ids)[::-1]}
    result = rb.compare(scores, baseline="old", by=site.sample(frac=1, random_state=0))
    found = [(c.subgroup, c.n, c.delta, round(c.estimate, 3)) for c in result.certificate.claims]
    assert found == [
        (None, 400, 0.025, -0.01),
        ("site=A", 100, 0.0125, -0.12),
        ("site=B", 300, 0.0125, 0.027),
    ]


@pytest.mark.parametrize(
    "options",
    [
        {"groups": np.arange(600) // 3, "metrics": THREE, "own_bounds": True},
        {"groups": np.arange(600) // 3, "per": "row", "max_group_size": 3, "metrics": THREE},
        {"bound": "kl", "metrics": THREE, "two_sided": True},
        {"anytime": True, "metrics": ["accuracy", "recall"]},
        {"by": np.where(ROWS["y_true"], "ill", "well"), "metrics": THREE},
        {"metrics": rb.Loss(np.not_equal, (0, 2), "cost"), "own_bounds": True},
    ],
)
def test_each_design_is_saved_verified_and_recounted(options, tmp_path):
    result = rb.compare(**ROWS, **options)
    stored = rb.Certificate.from_json(result.certificate.to_json())
    assert str(BaselineComparison.from_certificate(stored)) == str(result)
    assert "new against old" in result._repr_html_()
    if "own_bounds" in options:
        rb.save_certificate(tmp_path / "run", result.certificate)
        assert rb.verify(tmp_path / "run", ROWS | options).recounted


def test_regression_names_its_cap():
    truth = np.linspace(0, 9, 200)
    guesses = {"old": truth + 1, "new": truth - 0.5}
    result = rb.compare(y_true=truth, y_pred=guesses, baseline="old", cap=2)
    assert result.difference("new").estimate == pytest.approx(-0.5)
    assert "better than old" in result.headline
    assert "Large errors are capped" in str(result)
    assert rb.check_requirements(result, "capped_mae(new-old)<=0.1")
    with pytest.raises(rb.Refusal, match=r'as in "capped_mae\(new - old\)"'):
        rb.check_requirements(result, "new-old<=0.1")
    assert result.certificate.verify()


def test_scores_of_the_other_class_cannot_make_a_worse_model_pass():
    truth, (old, new) = ROWS["y_true"], ROWS["y_score"].values()
    for scores in ({"old": -old, "new": -new}, {"old": -old, "new": new}):
        with pytest.raises(rb.Refusal, match="far worse than chance"):
            rb.compare(y_true=truth, y_score=scores, baseline="old")
    result = rb.compare(y_true=truth, y_score={"old": old, "new": -new}, baseline="old")
    assert "do higher scores really mean True?" in str(result)
    assert rb.compare(y_true=truth, y_score={"old": 0 * old, "new": new}, baseline="old")


def test_a_certificate_whose_models_were_swapped_is_refused():
    certificate = rb.compare({"old": OLD, "new": NEW}, baseline="old").certificate
    for changed in (
        certificate.amended(provenance={"baseline": "new"}),
        replace(certificate, claims=(replace(certificate.claims[0], of="old - new"),)),
    ):
        with pytest.raises(rb.Refusal, match="does not match its claims"):
            BaselineComparison.from_certificate(changed)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (ROWS | {"baseline": None}, "y_true needs baseline.*To rank models"),
        (ROWS | {"baseline": "older"}, "must name one of the models: 'old', 'new'"),
        (ROWS | {"metrics": "precision"}, "no paired bound.*sensitivity and in specificity"),
        (ROWS | {"metrics": "roc_auc", "y_score": None}, "Give each model's as y_score"),
        (ROWS | {"metrics": "roc_auc", "anytime": True}, "watched as rows arrive"),
        (ROWS | {"y_score": {"a": [1], "b": [1]}}, "under the same names"),
        (ROWS | {"higher_is_better": False}, "is for scores"),
        (ROWS | {"y_pred": {"old": OLD, "new": NEW}}, "For the model 'old'.*400 rows"),
        ({"scores": {"a": OLD, "b": NEW}, "by": OLD}, "by needs baseline.*give only its rows"),
        ({"scores": {"a": OLD, "b": NEW}, "baseline": "a", "metrics": "recall"}, "not for scores"),
    ],
)
def test_bad_input_names_the_cause(options, message):
    with pytest.raises(rb.Refusal, match=message):
        rb.compare(**options)
