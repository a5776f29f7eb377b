"""The calibration error over fixed bins, and its plot."""

from itertools import product

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import stats
from sklearn.calibration import calibration_curve

import riskbound as rb
from riskbound.bounds import calibration_lower, calibration_upper
from riskbound.bounds.calibration import tally_bins

RNG = np.random.default_rng(0)
SAID = RNG.random(4000)
TRUTH = (RNG.random(4000) < 0.2 + 0.6 * SAID).astype(int)  # too sure at both ends


def certify(truth, scores, **options):
    return rb.certify(truth, y_score=scores, metrics="calibration_error", **options)


@pytest.mark.parametrize("anytime", [False, True])
def test_the_exact_miss_rate_is_at_most_delta(anytime):
    """Two probabilities, in two bins, and every sample of eight rows."""
    n, delta, said = 8, 0.3, np.array([0.03, 0.03, 0.85, 0.85])
    outcomes = np.array([False, True, False, True])
    samples = np.array([c for c in product(range(n + 1), repeat=4) if sum(c) == n])
    tallies = [tally_bins(np.repeat(outcomes, c), np.repeat(said, c), 10) for c in samples]
    lower, upper = (
        np.array([bound(**each, delta=delta, anytime=anytime) for each in tallies])
        for bound in (calibration_lower, calibration_upper)
    )
    worst = np.zeros(2)
    for w, a, b in product([0.01, 0.5, 0.99], *[np.linspace(0.01, 0.99, 12)] * 2):
        chances = stats.multinomial.pmf(
            samples, n, [w - w * a, w * a, (1 - w) * (1 - b), b - w * b]
        )
        error = w * abs(a - 0.03) + (1 - w) * abs(b - 0.85)
        worst = np.maximum(worst, [chances @ (lower > error), chances @ (upper < error)])
    assert worst.max() <= delta
    assert worst[1] > (0.01 if anytime else 0.1)


def test_it_measures_what_scikit_learn_plots_and_is_tight():
    claim = certify(TRUTH, SAID)["calibration_error"]
    happened, said = calibration_curve(TRUTH, SAID, n_bins=10, strategy="uniform")
    sizes = np.histogram(SAID, 10, (0, 1))[0]
    assert claim.estimate == pytest.approx(np.average(abs(happened - said), weights=sizes))
    residuals = (TRUTH - SAID) * np.sign(0.5 - SAID)
    assert 1 < (claim.upper - claim.estimate) / (1.645 * stats.sem(residuals)) < 1.8
    assert certify(TRUTH, SAID, anytime=True).claims[0].upper > claim.upper
    assert 0.05 < certify(TRUTH, SAID, two_sided=True).claims[0].lower < 0.1

    ax = rb.report.plot_calibration(certify(TRUTH, SAID), ax=Figure().add_subplot())
    assert ax.lines[-1].get_xydata() == pytest.approx(np.column_stack([said, happened]))


def test_chance_alone_is_not_shown_to_be_miscalibration():
    truth = np.random.default_rng(1).random(300) < SAID[:300]
    (claim,) = certify(truth, SAID[:300], two_sided=True).claims
    assert claim.lower == 0
    assert claim.estimate > 0.03


def test_many_classes_are_judged_by_the_likeliest_unless_one_is_named():
    scores, truth = np.tile([0.1, 0.2, 0.7], (100, 1)), ["a"] * 10 + ["b"] * 40 + ["c"] * 50
    likeliest, named = certify(truth, scores), certify(truth, scores, pos_label="a")
    assert likeliest.claims[0].estimate == pytest.approx(0.2)
    assert named.claims[0].estimate == pytest.approx(0)
    assert "calibration error over 10 equal-width bins (likeliest class) on" in str(likeliest)
    assert "bins (class a) on" in str(named)


def test_the_page_plots_it_and_other_certificates_have_nothing_to_plot():
    assert "share that came true</text>" in rb.report.render_report(certify([0, 1] * 5, [0, 1] * 5))
    with pytest.raises(rb.Refusal, match="calibration_error"):
        rb.report.plot_calibration(rb.certify(TRUTH, TRUTH))


def test_the_bins_and_the_error_share_the_claims_budget():
    certificate = certify(TRUTH, SAID)
    (claim,), bins = certificate.claims, rb.report.calibration_bins(certificate)
    tally = tally_bins(TRUTH == 1, SAID, 10)
    assert claim.upper == pytest.approx(calibration_upper(**tally, delta=0.045))
    for each in bins:
        exact = stats.binomtest(round(each.happened * each.n), each.n).proportion_ci(1 - 0.0005)
        assert (each.lower, each.upper) == pytest.approx(exact)
    bars = rb.report.plot_calibration(certificate, ax=Figure().add_subplot()).collections[0]
    assert bars.get_segments()[0][:, 1].tolist() == [bins[0].lower, bins[0].upper]
    watched = rb.report.calibration_bins(certify(TRUTH, SAID, anytime=True))
    assert all(a.lower < b.lower < b.upper < a.upper for a, b in zip(watched, bins, strict=True))


def test_an_all_or_nothing_test_leaves_no_budget_for_the_bins():
    plain = certify(TRUTH, SAID)
    gated = rb.check_requirements(plain, "calibration_error<=30%", all_or_nothing=True).certificate
    assert {(each.lower, each.upper) for each in rb.report.calibration_bins(gated)} == {(0, 1)}
    assert "Each bar bounds" in rb.report.render_report(plain)
    assert "Each bar bounds" not in rb.report.render_report(gated)
