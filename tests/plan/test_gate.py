import numpy as np
import pytest

from riskbound import certify, certify_losses, plan
from riskbound.plan.gate import Requirement

TRUTH = np.array(["cat", "dog", "fox"] * 100)
PREDICTION = np.where((np.arange(300) < 45) & (TRUTH == "fox"), "cat", TRUTH)
ANIMALS = certify(
    TRUTH, PREDICTION, metrics=["error", "recall"], by={"site": np.arange(300) // 150}
)


def judge(text, certificate=ANIMALS):
    return Requirement.parse(text).judge(certificate)


@pytest.mark.parametrize(
    ("text", "passed"),
    [
        ("recall>=0.9", [True, True, False]),
        (" Recall (CAT) ≥ 90 % ", [True]),
        ("recall(fox)[site = 1]>.8", [True]),
        ("recall(fox)[*]>=0.7", [True, False, True]),
        ("error<=1e-1", [True]),
        ("error<=0.06", [False]),  # the measured 5% passes, but the guarantee does not
    ],
)
def test_the_guaranteed_side_decides(text, passed):
    assert [verdict.passed for verdict in judge(text)] == passed


def test_the_advice_depends_on_what_was_measured():
    (near,) = judge("error<=0.07")
    exact = plan.rows_needed(0.07, 0.05, n_claims=4)
    assert exact <= near.n_needed < 1.1 * exact
    assert "only if this sample was unlucky" in judge("error<=0.04")[0].text
    assert "It takes a better model" in judge("error<=0.001")[0].text
    assert "over 1,000,000,000 rows" in judge("error<=0.0500001")[0].text
    empty = certify([0, 1], [0, 0], metrics="precision")
    assert "needs rows predicted as 1" in judge("precision>=0.5", empty)[0].text


def draw(metric, n, rng, **options):
    if metric == "loss":
        return certify_losses(rng.binomial(5, 0.2, n) / 5, loss_range=(0, 1), **options)
    if metric == "error_quantile":
        return certify(np.zeros(n), rng.random(n), metrics=metric)
    y = np.arange(n) % 2 == 0
    return certify(y, y ^ (rng.random(n) < 0.1), metrics=metric, **options)


@pytest.mark.parametrize(
    ("metric", "sign", "truth", "target", "options"),
    [
        ("loss", "<=", 0.2, 0.21, {}),
        ("loss", ">=", 0.2, 0.19, {"two_sided": True, "bound": "kl"}),
        ("error", "<=", 0.1, 0.12, {"anytime": True}),
        ("balanced_accuracy", ">=", 0.9, 0.88, {}),
        ("f1", ">=", 0.9, 0.885, {}),
        ("error_quantile", "<=", 0.9, 0.915, {}),
    ],
)
def test_the_forecast_passes_and_a_fifth_of_it_fails(metric, sign, truth, target, options):
    rng, text = np.random.default_rng(0), f"{metric}{sign}{target}"
    pilot = draw(metric, 400, rng, **options)
    while abs(pilot.claims[0].estimate - truth) > 0.001:  # a pilot that measured the truth
        pilot = draw(metric, 400, rng, **options)
    rows = round(judge(text, pilot)[0].n_needed * 400 / pilot.claims[0].n)

    def passes(n):
        claims = [draw(metric, n, rng, **options).claims[0] for _ in range(25)]
        return sum(c.upper <= target if sign == "<=" else c.lower >= target for c in claims)

    assert passes(rows // 5) < 14 <= passes(rows)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("recall", "in quotes"),
        ("recall=0.9", "not a requirement"),
        ("recall>=90", "add %"),
        ("recall<=0.9", "points the wrong way"),
        ("f1>=0.9", "names no metric"),
        ("recall(cow)>=0.9", "'cat', 'dog', 'fox'"),
        ("error[sex=F]<=0.1", "'site=0', 'site=1'"),
    ],
)
def test_a_requirement_that_cannot_be_meant_is_an_error(text, message):
    with pytest.raises(ValueError, match=message):
        judge(text)


MARKS = certify_losses([40, 60] * 50, loss_range=(0, 100), higher_is_better=True)
OUTLIER = certify_losses([0.1] * 999 + [5000], cap=1)
RESIDUALS = certify([0] * 100, [0.0, 0.02] * 50, metrics=["capped_mae", "error_quantile"], cap=1)
ONE_SITE = certify(TRUTH, PREDICTION, by={"site": np.arange(300) // 150}, levels=[1])


@pytest.mark.parametrize(
    ("text", "certificate", "message"),
    [
        ("error<=1", ANIMALS, "true of any model.*add %"),
        ("recall>=0", ANIMALS, "true of any model"),
        ("recall>=0.9%", ANIMALS, "Do you mean 90%"),
        ("score>=0.9", MARKS, r"Do you mean 90\?"),
        ("score>=30%", MARKS, "ambiguous"),
        ("score[*]>=30", MARKS, "but there is none"),
        ("error[*]<=0.1", ONE_SITE, "'site=0' has no claim"),
        ("capped_mae<=1", RESIDUALS, "true of any model"),
        ("capped_mae<=10%", RESIDUALS, "not a share"),
        ("loss<=0.2", OUTLIER, r"measured 5.1.*'loss\(.*\)<=0.2'"),
    ],
)
def test_a_pass_that_would_mean_something_else_is_an_error(text, certificate, message):
    with pytest.raises(ValueError, match=message):
        judge(text, certificate)


def test_their_plain_forms_are_judged():
    assert judge("score>=30", MARKS)[0].passed
    assert judge("error[site=1]<=0.1", ONE_SITE)[0].passed
    assert judge(f"loss({OUTLIER['loss'].of})<=0.2", OUTLIER)[0].passed
    assert not judge("loss<=0.1", OUTLIER)[0].passed


def test_a_strict_sign_is_strict():
    assert judge("error_quantile<=0.02", RESIDUALS)[0].passed
    assert not judge("error_quantile<0.02", RESIDUALS)[0].passed
    assert not judge("recall>0", certify([1] * 20, [0] * 20, metrics="recall"))[0].passed
