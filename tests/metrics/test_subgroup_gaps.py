"""The largest gap in a rate between subgroups, and the selection rate."""

from itertools import product

import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LogisticRegression

import riskbound as rb
from riskbound.bounds import gap_lower, gap_upper
from riskbound.plan.gate import Requirement
from tests.coverage import assert_covers

RNG = np.random.default_rng(0)
N = 3000
SEX = RNG.choice(["F", "M"], N)
TRUTH = RNG.integers(0, 2, N)
SAID = np.where(RNG.random(N) < np.where(SEX == "F", 0.9, 0.8), TRUTH, 1 - TRUTH)


def counts(errors, totals):
    pairs = zip(errors, totals, strict=True)
    return [{"n": n, "theorem": "binomial", "inputs": {"n_errors": k}} for k, n in pairs]


def passes(certificate, text):
    return all(verdict.passed for verdict in Requirement.parse(text).judge(certificate))


@pytest.mark.parametrize(
    ("totals", "bound", "least"),
    [
        ((4, 6), lambda levels: gap_upper(levels, delta=0.2, independent=True), 0.15),
        ((9, 2, 5), lambda levels: gap_upper(levels, delta=0.2), 0.05),
        ((9, 2, 5), lambda levels: -gap_lower(levels, delta=0.2), 0.001),
    ],
    ids=["paired", "apart", "lower"],
)
def test_the_exact_miss_rate_is_at_most_delta_and_not_far_below(totals, bound, least):
    outcomes = np.array([*product(*(range(n + 1) for n in totals))])
    bounds = np.array([bound(counts(each, totals)) for each in outcomes])
    rates = np.array([*product(np.linspace(0, 1, 17), repeat=len(totals))])
    chances = stats.binom.pmf(outcomes, totals, rates[:, None]).prod(axis=2)
    sign = 1 if bounds.min() >= 0 else -1
    misses = (chances * (bounds < sign * np.ptp(rates, axis=1)[:, None])).sum(axis=1)
    assert least < misses.max() <= 0.2


def test_two_large_subgroups_have_nearly_the_asymptotic_margin():
    margin = gap_upper(counts([200, 100], [1000, 1000]), delta=0.05, independent=True) - 0.1
    assert 1 < margin / (1.645 * np.sqrt((0.16 + 0.09) / 1000)) < 1.15
    assert 0.045 < gap_lower(counts([200, 100], [1000, 1000]), delta=0.05) < 0.06


def test_levels_between_the_ends_cost_nothing():
    few, many = (counts([300, 100, *[200] * k], [1000] * (k + 2)) for k in (5, 200))
    highest, lowest = (stats.binomtest(k, 1000).proportion_ci() for k in (300, 100))
    assert gap_upper(few, delta=0.05) == gap_upper(many, delta=0.05)
    assert gap_upper(many, delta=0.05) == pytest.approx(highest.high - lowest.low)


def test_a_period_pays_for_every_level_since_its_ends_are_random():
    def period(k):
        return {
            "n": 1000,
            "theorem": "period",
            "inputs": {"values": [0, 1], "counts": [1000 - k, k]},
        }

    few, many = ([*map(period, [300, 100, *[200] * k])] for k in (0, 20))
    assert gap_upper(many, delta=0.05) > gap_upper(few, delta=0.05) + 0.01


def test_it_covers_where_a_group_has_rows_in_both_levels():
    """A group errs in one level exactly where it does not in the other, which doubles the noise."""
    options = {"groups": np.arange(120) // 2, "by": {"eye": ["L", "R"] * 60}, "levels": ["L", "R"]}
    rng, misses = np.random.default_rng(1), 0
    for _ in range(300):
        left = rng.random(60) < 0.7
        said = np.column_stack([left, ~left]).ravel().astype(int)
        claim = rb.certify(np.zeros(120, int), said, metrics="error_gap", **options)["error_gap"]
        misses += claim.upper < 0.4
    assert_covers(misses, 300)


def test_a_lone_gap_has_the_whole_budget_and_names_what_it_compares():
    certificate = rb.certify(TRUTH, SAID, metrics="recall_gap", by={"sex": SEX})
    (claim,) = certificate.claims
    recalls = [SAID[(sex == SEX) & (TRUTH == 1)].mean() for sex in "FM"]
    assert certificate.verify()
    assert (claim.delta, claim.estimate) == pytest.approx((0.05, np.ptp(recalls)))
    assert "largest gap in recall (class 1) between sex=F and M on new" in str(certificate)
    assert f"{recalls[1]:.1%} where sex=M to {recalls[0]:.1%} where sex=F" in claim.note
    assert passes(certificate, "recall_gap<=20%")
    assert passes(certificate, "sensitivity_gap(sex)<=20%")
    assert not passes(certificate, "recall_gap<=5%")
    (near,) = Requirement.parse(f"recall_gap<={claim.estimate + 0.01}").judge(certificate)
    assert 4 < near.n_needed / claim.n < 40


def test_each_class_and_column_has_a_claim_beside_the_other_metrics():
    by = {"sex": SEX, "odd": np.arange(N) % 2}
    truth = TRUTH + (np.arange(N) % 7 == 0)
    certificate = rb.certify(truth, SAID, metrics=["error", "recall_gap"], by=by)
    assert certificate.verify()
    assert certificate.claim("recall_gap", of="2, odd").delta == pytest.approx(0.025 / 6)
    assert sum(claim.delta for claim in certificate.claims) == pytest.approx(0.05)


@pytest.mark.parametrize(
    ("truth", "levels", "why"),
    [
        (1, ["F", "M", "X"], "sex=X has only 1 row"),
        (0, ["F", "M", "X"], "sex=X has no row to count"),
        (1, ["F", "M", "X", "Y"], "sex=Y has no row to count"),
        (1, ["F", "M"], "sex also has 'X'"),
    ],
)
def test_a_level_that_is_small_absent_or_undeclared_never_passes(truth, levels, why):
    by = {"sex": [*SEX, "X"]}
    certificate = rb.certify(
        [*TRUTH, truth], [*SAID, 1], metrics="recall_gap", by=by, levels=levels
    )
    assert certificate.verify()
    assert why in str(certificate)
    assert not passes(certificate, "recall_gap<=50%")


def test_a_level_that_only_the_learning_rows_have_never_passes():
    X = (SAID + 0.1 * np.random.default_rng(2).normal(size=N))[:, None]
    search = rb.CertifiedSearch(LogisticRegression(), metrics=["error_gap", "error"])
    assert passes(search.fit(X, TRUTH, by=SEX).certificate_, "error_gap<=50%")
    sex = SEX.copy()
    sex[search.train_indices_[0]] = "X"
    assert not passes(search.fit(X, TRUTH, by=sex).certificate_, "error_gap<=50%")


@pytest.mark.parametrize(("by", "why"), [(None, "Name their column"), (["F"] * N, "one level")])
def test_a_gap_needs_subgroups(by, why):
    with pytest.raises(rb.Refusal, match=why):
        rb.certify(TRUTH, SAID, metrics="error_gap", by=by)


def test_the_selection_rate_is_bounded_on_both_sides():
    certificate = rb.certify(TRUTH, SAID, metrics="selection_rate")
    claim, exact = certificate["selection_rate"], stats.binomtest(SAID.sum(), N).proportion_ci()
    assert (claim.lower, claim.upper) == pytest.approx(exact)
    assert passes(certificate, "selection_rate>=40%")
    assert passes(certificate, "selection_rate<=60%")
    assert not passes(certificate, f"selection_rate<={claim.estimate + 0.001}")


@pytest.mark.parametrize("design", [{"prevalence": 0.1}, {"strata": TRUTH, "shares": {0: 9, 1: 1}}])
def test_an_enriched_sample_gives_the_populations_selection_rate_or_refuses(design):
    certificate = rb.certify(TRUTH, SAID, metrics="selection_rate", **design)
    claim, rate = (
        certificate.claims[0],
        0.1 * SAID[TRUTH == 1].mean() + 0.9 * SAID[TRUTH == 0].mean(),
    )
    assert certificate.verify()
    assert claim.estimate == pytest.approx(rate)
    assert rate - 0.025 < claim.lower < rate - 0.015 < rate + 0.015 < claim.upper < rate + 0.025
    for metric in ("selection_rate_gap", "ppv_gap", "error_gap", "macro_f1", "calibration_error"):
        with pytest.raises(rb.Refusal, match="no bound"):
            rb.certify(TRUTH, SAID, y_score=SAID, metrics=metric, by=SEX, **design)


def test_a_gap_in_recall_does_not_depend_on_the_prevalence():
    plain, enriched = (
        rb.certify(TRUTH, SAID, metrics="recall_gap", by=SEX, prevalence=p) for p in (None, 0.1)
    )
    assert plain.claims == enriched.claims


def test_a_required_gap_brings_no_advice_to_require_every_subgroup():
    certificate = rb.certify(TRUTH, SAID, metrics=["error", "error_gap"], by=SEX)
    assert "[*]" not in str(rb.check_requirements(certificate, "error_gap<=20%"))
    assert "error[*]" in str(rb.check_requirements(certificate, ["error_gap<=20%", "error<=20%"]))


def test_a_gap_that_chance_explains_is_not_blamed_on_the_model():
    def advice(said, by):
        certificate = rb.certify(TRUTH, said, metrics="error_gap", by=by)
        return str(rb.check_requirements(certificate, "error_gap<=1%"))

    assert "Chance alone lifts" in advice(SAID, np.arange(N) % 100)
    assert "It takes a better model" in advice(SAID, SEX)


@pytest.mark.parametrize("subgroup", ["*", "sex", "sex=F"])
def test_a_gap_is_required_by_column_and_not_by_subgroup(subgroup):
    certificate = rb.certify(TRUTH, SAID, metrics="error_gap", by={"sex": SEX})
    with pytest.raises(rb.Refusal, match=r"error_gap\(sex\) for one"):
        rb.check_requirements(certificate, f"error_gap[{subgroup}]<=20%")
