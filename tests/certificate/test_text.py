import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskbound import certify, certify_losses, compare
from riskbound.certificate.text import format_lower, format_upper

Y = np.arange(200) % 2
PREDICTION = np.where(np.arange(200) < 10, 1 - Y, Y)
ERRORS = np.linspace(0, 4, 200)


def lines(certificate):
    return str(certificate).splitlines()


@pytest.mark.parametrize(
    ("metric", "sentence"),
    [
        ("error", "error on new rows is at most 8.4%"),
        ("accuracy", "accuracy on new rows is at least 91.6%"),
        ("recall", "recall (class 1) on new rows is at least 89.7%"),
        (
            "npv",
            "negative predictive value (class 1) on new rows at the sample's prevalence of "
            "50.0% is at least 89.7%",
        ),
        ("f1", "F1 (class 1) on new rows is at least 0.915"),
        ("balanced_accuracy", "balanced accuracy (classes 0, 1) on new rows is at least 91.6%"),
        ("brier", "Brier score on new rows is at most 0.0834"),
    ],
)
def test_one_claim_is_one_sentence(metric, sentence):
    certificate = certify(Y, PREDICTION, y_score=PREDICTION, metrics=metric)
    assert lines(certificate)[0] == f"With 95% confidence, this model's {sentence}."


def test_a_cap_is_named_and_explained():
    for certificate in (certify(0 * ERRORS, ERRORS, cap=2.5), certify_losses(ERRORS, cap=2.5)):
        assert "(capped at 2.5) on new rows is at most" in lines(certificate)[0]
    assert "measured loss is above the bound" in lines(certificate)[1]
    assert "the uncapped mean may be higher" in lines(certificate)[3]


def test_a_quantile_reads_as_a_share_of_errors():
    first = lines(certify(0 * ERRORS, ERRORS, metrics="error_quantile"))[0]
    assert first.endswith("90% of this model's absolute errors on new rows are at most 3.76.")


def test_groups_are_named_as_the_unit():
    first, second, *_ = lines(certify(Y, PREDICTION, groups=np.arange(200) // 4))
    assert "on new groups" in first
    assert second == "Measured 5.0%, n = 50 groups."


def test_joint_claims_show_the_split_of_the_budget():
    by = {"site": ["a"] * 199 + ["b\x1b[2J"]}
    assert lines(certify(Y, PREDICTION, by=by))[:9] == [
        "With 95% confidence, all of the following hold together on new rows:",
        "           Guarantee      Measured  n (rows)  Budget",
        "  error    at most 9.1%       5.0%       200    2.5%",
        "  where site=a:",
        "    error  at most 9.7%       5.0%       199   1.25%",
        "  where site=b\\x1b[2J:",
        "    error  at most 98.8%        0%         1   1.25%  [1]",
        "  [1] Uninformative: only 1 row to count. More would help.",
        "Budget is each claim's share of the 5% chance that any is wrong.",
    ]


def test_many_pairs_are_cut_short():
    assert "... and 6 more pairs." in str(compare(dict.fromkeys(range(7), Y)).certificate)


def test_digits_are_added_until_the_margin_shows():
    assert str(certify_losses(ERRORS + 1000, loss_range=(1000, 1004))["loss"]) == (
        "mean loss: at most 1002.2 (measured 1002.0, n = 200)"
    )
    many = np.arange(10**6) % 10 == 0
    assert str(certify(many & False, many)["error"]).startswith("error: at most 10.05% (measured")


@given(st.integers(0, 30), st.integers(-30, 30), st.sampled_from([-7.3, 0, 1e6]))
def test_printing_never_tightens(k, magnitude, shift):
    low, high = shift * 10.0**magnitude, (shift + 1) * 10.0**magnitude
    losses = np.where(np.arange(30) < k, high, low)
    claim = certify_losses(losses, loss_range=(low, high), two_sided=True)["loss"]
    shown = float(format_lower(claim)), float(format_upper(claim))
    assert shown[0] <= claim.lower < claim.upper <= shown[1]
    assert shown[1] - shown[0] < 3 * (claim.upper - claim.lower)
