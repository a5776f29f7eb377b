"""What each metric's claim is, and the small inputs that are easy to get wrong."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics as reference

from riskbound import Certificate, ErrorQuantile, Loss, certify, certify_losses
from riskbound.certificate.certificate import paid_claims
from riskbound.metrics import METRICS, Outputs
from riskbound.metrics.superseded import recounting
from tests.metric_names import CLASS_METRICS

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(0, 3, 300)
PROBABILITIES = RNG.dirichlet([1, 1, 1], 300) * 0.7 + 0.3 * np.eye(3)[TRUTH]
PREDICTION = PROBABILITIES.argmax(axis=1)
GROUPS = np.arange(300) // 3


def verified(certificate):
    assert Certificate.from_json(certificate.to_json()).verify()
    return certificate


@pytest.mark.parametrize(
    ("losses", "confidence", "upper"),
    [
        ([0] * 20, 0.95, 0.13911),
        ([0] * 50, 0.95, 0.05816),
        ([1] * 20, 0.95, 1),
        ([0] * 1000, 1 - 1e-7, 0.015989),
        ([0] * 160 + [1] * 40, 0.95, 0.25225),
        ([1] * 40 + [0] * 160, 0.95, 0.25225),
    ],
)
def test_known_error_bounds(losses, confidence, upper):
    from_losses = certify_losses(losses, confidence_level=confidence)["loss"]
    from_labels = certify([0] * len(losses), losses, labels=[0, 1], confidence_level=confidence)
    assert from_losses.upper == from_labels["error"].upper == pytest.approx(upper, rel=1e-4)
    assert from_losses.lower == 0


@pytest.mark.parametrize(
    ("losses", "upper"),
    [
        ([0.5], 0.975),
        ([0.1, 0.2, 0.3, 0.4, 0.5], 0.6235525504673),
        (np.arange(50) / 100, 0.3017782620547),
        ([0.25] * 100, 0.2721347872053),
        (np.arange(2000) / 10000, 0.1026672944919),
    ],
)
def test_real_valued_losses_in_their_own_units(losses, upper):
    losses = 10 * np.array(losses) - 3
    claim = verified(certify_losses(losses, loss_range=(-3, 7)))["loss"]
    assert claim.upper == pytest.approx(10 * upper - 3, abs=1e-9)
    score = verified(certify_losses(-losses, loss_range=(-7, 3), higher_is_better=True))["score"]
    assert (score.lower, score.upper) == pytest.approx((-claim.upper, 3))
    assert certify_losses(losses, loss_range=(-3, 7), bound="kl")["loss"].upper > claim.upper


@pytest.mark.parametrize("label", [0, 1, 2])
def test_per_class_estimates_match_scikit_learn(label):
    certificate = certify(TRUTH, PREDICTION, y_score=PROBABILITIES, metrics=list(CLASS_METRICS))
    truth, prediction = label == TRUTH, label == PREDICTION
    expected = {
        "recall": reference.recall_score(truth, prediction),
        "sensitivity": reference.recall_score(truth, prediction),
        "specificity": reference.recall_score(~truth, ~prediction),
        "precision": reference.precision_score(truth, prediction),
        "npv": reference.precision_score(~truth, ~prediction),
        "f1": reference.f1_score(truth, prediction),
        "roc_auc": reference.roc_auc_score(truth, PROBABILITIES[:, label]),
    }
    for metric, value in expected.items():
        claim = certificate.claim(metric, of=label)
        assert claim.lower < claim.estimate == pytest.approx(value)
        assert claim.upper == 1
        assert claim.delta == pytest.approx(
            0.05 / len({METRICS[m].event for m in CLASS_METRICS}) / 3
        )
        chosen = METRICS[metric].score(Outputs(TRUTH, PREDICTION, PROBABILITIES, [0, 1, 2], label))
        assert chosen == pytest.approx(value)


def test_overall_estimates_match_scikit_learn():
    expected = {
        "accuracy": reference.accuracy_score(TRUTH, PREDICTION),
        "balanced_accuracy": reference.balanced_accuracy_score(TRUTH, PREDICTION),
        "brier": reference.brier_score_loss(TRUTH, PROBABILITIES),
    }
    certificate = certify(TRUTH, PREDICTION, y_score=PROBABILITIES, metrics=list(expected))
    assert {c.metric: c.estimate for c in verified(certificate).claims} == pytest.approx(expected)
    binary = certify(TRUTH == 1, y_score=PROBABILITIES[:, 1], metrics="brier")["brier"]
    assert binary.estimate == pytest.approx(np.mean((PROBABILITIES[:, 1] - (TRUTH == 1)) ** 2))


def test_balanced_accuracy_counts_an_absent_class_as_zero():
    truth, prediction = [0] * 50 + [1] * 20, [0] * 45 + [1] * 25
    claim = certify(truth, prediction, metrics="balanced_accuracy", labels=[0, 1, 2]).claims[0]
    present = certify(truth, prediction, metrics="balanced_accuracy").claims[0]
    assert (claim.of, claim.lower) == ("0, 1, 2", pytest.approx(present.lower * 2 / 3))
    assert "counts as 0" in claim.note
    found = certify(TRUTH, PREDICTION, metrics="balanced_accuracy")
    assert "too rare to appear is not covered" in str(found)


def test_a_loss_that_overwrites_its_arguments_spoils_no_other_claim():
    def overwrite(y, p):
        y[:] = p[:] = 0
        return y

    metrics = [Loss(overwrite, (0, 1)), "capped_mae"]
    result = certify(np.zeros(50), np.ones(50), metrics=metrics, cap=2)
    assert result["capped_mae"].estimate == 1


def test_a_lower_bound_near_zero_verifies_though_its_last_digit_differs():
    losses = np.linspace(0, 1e-9, 50)
    result = certify_losses(losses, loss_range=(0, 1), two_sided=True)

    def raised(by):
        return replace(result, claims=(replace(result["loss"], lower=result["loss"].lower + by),))

    assert raised(2e-16).verify()
    with pytest.raises(ValueError, match="claims at least"):
        raised(1e-14).verify()


def test_regression_metrics_and_a_loss_of_ones_own():
    errors = np.arange(1, 101.0)
    hinge = Loss(lambda y, p: np.abs(y - p) > 90, (0, 1), name="far")
    metrics = ["capped_mae", "capped_mse", ErrorQuantile(0.5), hinge]
    caps = {"capped_mae": 10, "capped_mse": 4}
    result = verified(certify(np.zeros(100), errors, metrics=metrics, cap=caps))
    assert [c.estimate for c in result.claims] == pytest.approx([9.55, 3.97, 50, 0.1])
    assert [c.of for c in result.claims] == ["capped at 10", "capped at 4", "0.5", None]
    assert result["error_quantile"].upper == stats.binom.isf(0.05 / 4, 100, 0.5) + 1
    alone = certify_losses(errors, cap=10, confidence_level=1 - 0.05 / 4)["loss"]
    assert (alone.of, alone.upper) == ("capped at 10", pytest.approx(result["capped_mae"].upper))


def test_a_quantile_from_too_few_rows_says_how_many_it_needs():
    claim = verified(certify(np.zeros(9), np.ones(9), metrics="error_quantile")).claims[0]
    assert claim.upper == math.inf
    assert "29 rows" in claim.note


@pytest.mark.parametrize("options", [{}, {"two_sided": True}, {"anytime": True}, {"bound": "kl"}])
def test_every_metric_takes_groups_and_subgroups_and_spends_the_budget_once(options):
    metrics = [m for m in CLASS_METRICS if m != "roc_auc" or "anytime" not in options]
    certificate = certify(
        TRUTH == 1,
        PREDICTION == 1,
        y_score=PROBABILITIES[:, 1].round(1),
        metrics=metrics,
        groups=GROUPS,
        by={"site": GROUPS % 2},
        levels={"site": [0, 1]},
        **options,
    )
    assert sum(c.delta for c in paid_claims(verified(certificate).claims)) == pytest.approx(0.05)
    assert certificate["error"].n == 100
    assert certificate.claim("error", subgroup="site=1").n == 50
    assert all(c.lower < c.estimate < c.upper and c.n <= 100 for c in certificate.claims)


def test_copies_under_one_id_count_once():
    truth, scores = TRUTH[:50] == 1, PROBABILITIES[:50, 1]
    ids = RNG.permutation(np.repeat(np.arange(50), 10))
    arguments = {"metrics": [m for m in CLASS_METRICS if m != "macro_f1"]}  # it deals only rows
    with recounting({"balanced-error"}):  # the joint bound on the classes needs independent rows
        once = certify(truth, scores > 0.4, y_score=scores, **arguments)
    copies = certify(truth[ids], scores[ids] > 0.4, y_score=scores[ids], groups=ids, **arguments)
    for one, many in zip(once.claims, copies.claims, strict=True):
        assert (many.n, many.lower, many.upper) == pytest.approx((one.n, one.lower, one.upper))


def test_a_group_counts_the_same_whatever_its_size():
    assert certify_losses([1] * 9 + [0], groups=["a"] * 9 + ["b"])["loss"].estimate == 0.5


def test_the_row_drawn_from_a_group_depends_on_the_seed_and_not_on_the_order():
    def auc(rows, seed):
        arguments = {"y_score": PROBABILITIES[rows, 1], "groups": GROUPS[rows]}
        return certify(TRUTH[rows] == 1, **arguments, random_state=seed).claims

    assert auc(np.arange(300), 0) == auc(RNG.permutation(300), 0) != auc(np.arange(300), 1)


def test_swapped_score_columns_are_not_flipped():
    truth, scores = ["ill"] * 30 + ["well"] * 30, np.repeat([[0.9, 0.1], [0.2, 0.8]], 30, axis=0)
    certificate = certify(truth, y_score=scores[:, ::-1])
    assert (certificate["roc_auc"].estimate, certificate["roc_auc"].of) == (0, "well")
    assert "The positive class is 'well'" in str(certificate)
    assert "worse than chance" in certificate["roc_auc"].note
    assert certify(truth, y_score=scores[:, ::-1], labels=["well", "ill"]).claims[0].estimate == 1


def test_auc_with_few_positives():
    perfect = certify([0] * 5 + [1] * 5, y_score=np.linspace(0, 1, 10, dtype=np.float32))["roc_auc"]
    assert (perfect.estimate, perfect.lower) == (1, pytest.approx(0.05**0.2))
    one = certify([0] * 20 + [1], y_score=np.arange(21))["roc_auc"]
    assert one.lower == pytest.approx(0.05)
    assert "only 1 row" in one.note
    none = verified(certify([0] * 21, y_score=np.arange(21)))["roc_auc"]
    assert (none.estimate, none.lower, none.upper) == (None, 0, 1)


def test_no_positive_prediction_leaves_precision_undefined():
    certificate = verified(certify([0, 1] * 10, [0] * 20, metrics="precision"))
    assert (certificate["precision"].estimate, certificate["precision"].n) == (None, 0)
    assert "ndefined" in str(certificate)


def test_small_subgroups_are_listed_and_marked():
    truth = np.array([0, 1] * 115 + [0])
    site = pd.Series(["a"] * 200 + ["b"] * 30 + ["c"], name="site")
    certificate = verified(certify(truth, truth, metrics=["error", "recall"], by=site))
    assert [(c.subgroup, c.n, bool(c.note)) for c in certificate.claims] == [
        (None, 231, False),
        (None, 115, False),
        ("site=a", 200, False),
        ("site=a", 100, False),
        ("site=b", 30, False),
        ("site=b", 15, False),
        ("site=c", 1, True),
        ("site=c", 0, True),
    ]
    assert [c.delta for c in certificate.claims] == pytest.approx([0.0125] * 2 + [0.0125 / 3] * 6)


def test_each_by_column_has_an_equal_share_whatever_its_levels():
    by = pd.DataFrame({"sex": GROUPS % 2, "site": GROUPS % 5})
    deltas = [claim.delta for claim in certify(TRUTH, PREDICTION, by=by).claims]
    assert deltas == pytest.approx([0.025] + [0.0125 / 2] * 2 + [0.0125 / 5] * 5)


def test_whole_floats_and_integers_are_one_label():
    assert certify([0, 1, 2], [0.0, 1.0, 2.0])["error"].estimate == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y_pred": [0, 1]}, "y_pred has 2 rows, but 4 are needed"),
        ({"y_pred": [0, None, 1, np.nan]}, "y_pred is missing in 2 of 4 rows: 1, 3"),
        ({"y_pred": ["a", "b", "a", "b"]}, "no label in common"),
        ({"y_pred": [0.2, 0.9, 0.1, 0.7]}, "Give probabilities as y_score"),
        ({"y_pred": [-1, 1, -1, 1]}, "coded in two ways"),
        ({"y_true": pd.Series([0, 1]), "y_pred": pd.Series([1, 0], [1, 0])}, "different orders"),
        ({"cap": "3"}, "finite cap, not '3'"),
        ({"metrics": "mse"}, "unbounded"),
        ({"metrics": "capped_mae"}, "needs a positive, finite cap"),
        ({"metrics": "recal"}, "Unknown metric"),
        ({"metrics": ["error", "capped_mae"]}, "is for regression"),
        ({"metrics": "roc_auc"}, "y_score"),
        ({"metrics": "brier", "y_score": [0, 50, 0, 1]}, r"outside \[0, 1\] in 1 of 4 rows: 1"),
        ({"metrics": "recall", "pos_label": "yes"}, "not among the classes"),
        ({"metrics": Loss(lambda y, p: y + 5, (0, 1))}, "outside the range"),
        ({"metrics": Loss(lambda y, p: 0.5, (0, 1))}, "one loss per row"),
        ({"confidence_level": 95}, "For 95% pass 0.95"),
        ({"groups": [1, 1, 2, 2], "by": list("abab")}, "varies within a group"),
        ({"anytime": True, "by": list("abab")}, "Every look must make the same claims"),
        ({"anytime": True, "y_true": [0, 1, 2, 1], "metrics": "recall"}, "Declare them"),
        ({"anytime": True, "metrics": "error_quantile"}, "no bound that may be watched"),
        ({"anytime": True, "metrics": "roc_auc", "y_score": [0, 1, 2, 3]}, "may be watched"),
    ],
)
def test_bad_input_names_the_cause(arguments, message):
    with pytest.raises(ValueError, match=message):
        certify(**{"y_true": [0, 1, 0, 1], "y_pred": [0, 1, 1, 1]} | arguments)


@pytest.mark.parametrize(
    ("losses", "arguments", "message"),
    [
        ([0, 0.5], {}, r"row 1 has 0.5.*give loss_range"),
        ([0, 2], {"loss_range": (0, 1)}, "the first is 2, in row 1"),
        ([0, 2], {"loss_range": (0, math.inf)}, "cap it"),
        ([0, -2], {"cap": 1}, "negative in 1 of 2 rows: 1"),
        ([0, 2], {"cap": 1, "loss_range": (0, 2)}, "give only loss_range"),
        ([0, math.nan], {}, "missing in 1 of 2 rows: 1"),
        ([], {}, "empty"),
    ],
)
def test_bad_losses_name_the_rows(losses, arguments, message):
    with pytest.raises(ValueError, match=message):
        certify_losses(losses, **arguments)


@pytest.mark.parametrize("metric", [metric for metric in CLASS_METRICS if metric != "roc_auc"])
def test_watching_widens_every_metric(metric):
    outputs = {"y_score": PROBABILITIES, "metrics": metric, "labels": [0, 1, 2]}
    fixed, watched = (certify(TRUTH, PREDICTION, **outputs, anytime=a) for a in (False, True))
    for once, always in zip(fixed.claims, watched.claims, strict=True):
        assert always.upper - always.lower > once.upper - once.lower + 0.005


@pytest.mark.parametrize("metric", ["specificity", "npv", "f1"])
def test_a_metric_that_pools_the_other_classes_assumes_that_all_were_found(metric):
    assumed = "the task has no class but 0, 1, 2"
    assert assumed in certify(TRUTH, PREDICTION, metrics=metric).assumptions
    assert assumed not in certify(TRUTH, PREDICTION, metrics=metric, labels=[0, 1, 2]).assumptions


def test_an_absent_class_may_have_any_recall():
    options = {"metrics": "balanced_accuracy", "labels": [0, 1, 2], "two_sided": True}
    assert certify([0, 1] * 50, [0, 1] * 50, **options).claims[0].upper == 1


def test_a_two_sided_quantile_takes_each_rank_at_half_the_budget():
    errors = np.arange(1, 1001.0)
    claim = certify(0 * errors, errors, metrics="error_quantile", two_sided=True).claims[0]
    ranks = stats.binom.ppf(0.025, 1000, 0.9), stats.binom.isf(0.025, 1000, 0.9) + 1
    assert (claim.lower, claim.upper) == ranks


def test_a_quantile_counts_each_group_once():
    errors = np.arange(100.0)
    once = certify(0 * errors, errors, metrics="error_quantile")
    copies = errors.repeat(3)
    assert (
        certify(0 * copies, copies, metrics="error_quantile", groups=copies).claims == once.claims
    )
