"""A planned size has its power when the product itself is run on fresh samples.

A right plan fails each test for at most one seed in 1,000.
"""

import numpy as np
import pytest
from scipy import special

import riskbound as rb
from riskbound import plan
from riskbound.plan import labels, simulated
from tests.coverage import assert_covers


@pytest.fixture(autouse=True)
def fewer_runs(monkeypatch):
    """A simulated plan must keep its promise with any number of runs. Fewer only add rows."""
    monkeypatch.setattr(simulated, "_RUNS", 60)
    monkeypatch.setattr(simulated, "_ROUGH_RUNS", 8)


def assert_power(passes, n, runs=150):
    """It passes four times in five at `n`, and less often with half as many."""
    generator = np.random.default_rng(1)
    assert_covers(sum(not passes(n, generator) for _ in range(runs)), runs, delta=0.2)
    assert np.mean([passes(n // 2, generator) for _ in range(runs // 3)]) < 0.75


@pytest.mark.parametrize(("better_by", "prevalence"), [(0.02, None), (-0.01, 0.3)])
def test_no_worse(better_by, prevalence):
    metric = "sensitivity" if prevalence else "accuracy"
    n = plan.no_worse_rows(0.05, 0.1, better_by=better_by, metric=metric, prevalence=prevalence)

    def passes(n, generator):
        truth = generator.random(n) < (prevalence or 0.5)
        gaps = generator.choice([1, -1, 0], n, p=[0.05 + better_by / 2, 0.05 - better_by / 2, 0.9])
        calls = {"new": truth ^ (gaps < 0), "old": truth ^ (gaps > 0)}
        result = rb.compare(y_true=truth, y_pred=calls, baseline="old", metrics=metric)
        return result.difference("new").lower >= -0.05

    assert_power(passes, n)


def test_models_that_never_disagree_need_the_rule_of_three():
    assert plan.no_worse_rows(0.01, 0) == plan.rows_needed(0.01, 0) == 299
    assert plan.no_worse_rows(0.01, 0, n_claims=4) == plan.rows_needed(0.01, 0, n_claims=4)


def binormal(n, generator, aucs, correlation=0.0):
    truth = generator.random(n) < 0.3
    noise = generator.multivariate_normal([0, 0], [[1, correlation], [correlation, 1]], n).T
    return truth, noise + 2**0.5 * special.ndtri(aucs)[:, None] * truth


def test_auc():
    def passes(n, generator):
        truth, (scores, _) = binormal(n, generator, [0.9, 0.9])
        return rb.certify(truth, y_score=scores)["roc_auc"].lower >= 0.83

    assert_power(passes, plan.rows_needed(0.83, 0.9, metric="roc_auc", prevalence=0.3))


def test_no_worse_in_auc():
    def passes(n, generator):
        truth, (old, new) = binormal(n, generator, [0.85, 0.86], 0.8)
        result = rb.compare(y_true=truth, y_score={"old": old, "new": new}, baseline="old")
        return result.difference("new").lower >= -0.05

    guesses = {"expected": 0.85, "better_by": 0.01, "correlation": 0.8, "prevalence": 0.3}
    assert_power(passes, plan.no_worse_rows(0.05, metric="roc_auc", **guesses))


@pytest.mark.parametrize("pool", [300, 400])
def test_a_pool_too_small_for_a_judge_needs_the_labels_of_none(pool):
    alone = plan.rows_needed(0.62, 0.7, metric="accuracy")
    assert plan.labels_needed(0.62, 0.7, agreement=0.99, pool=pool, metric="accuracy") == alone


def test_a_judge():
    def passes(n, generator):
        right = generator.random(2000) < 0.7
        verdicts = right == (generator.random(2000) < 0.95)
        draw, known = rb.sample(verdicts, n), np.full(2000, np.nan)
        known[draw.rows] = right[draw.rows]
        found = rb.certify_losses(known, proxy=verdicts, draw=draw, higher_is_better=True)
        return found["score"].lower >= 0.62

    n = plan.labels_needed(0.62, 0.7, agreement=0.95, pool=2000, metric="accuracy")
    assert n < plan.rows_needed(0.62, 0.7, metric="accuracy") / 2
    assert_power(passes, n, 45)


@pytest.mark.parametrize(("rate", "pool"), [(0.2, 600), (0.9, 600), (0.01, 550)])
def test_a_judges_plan_draws_the_counts_that_a_real_draw_has(rate, pool):
    """The limit is over four standard errors of each mean."""
    generator, counts = np.random.default_rng(0), []
    for seed in range(200):
        losses = generator.random(pool) < rate
        verdicts = losses == (generator.random(pool) < 0.95)
        rows = rb.sample(verdicts, 64, random_state=seed).rows
        parts = (verdicts[rows][losses[rows]], verdicts[rows], verdicts)
        counts.append([np.bincount(each, minlength=2) for each in parts])
    planned = labels._draw_counts(64, pool, rate, 0.95, 5000, generator).mean(axis=1)
    assert np.all(abs(planned - np.mean(counts, axis=0)) <= 0.3 * np.std(counts, axis=0) + 0.02)


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("no-worse --margin 1% --disagreement 0", "You need 299 rows."),
        ("no-worse --margin 1% --disagreement 0 --metric Recall --prevalence 50%", "rows in all"),
        (
            "no-worse --margin 30% --disagreement 3% --better-by -1%",
            "truly 1 percentage point worse",
        ),
        ("no-worse --margin 1% --disagreement 5% --better-by -1%", "unreachable"),
        ("no-worse --margin 1%", "Give --disagreement"),
        ("no-worse --margin 9% --disagreement 1% --better-by 2%", "disagree on at least"),
        ("no-worse --margin 1% --disagreement 5% --metric precision", "not 'precision'"),
        ("no-worse --margin 1% --metric roc_auc", "--expected, --correlation and --prevalence"),
        (
            "no-worse --margin 1% --metric roc_auc --expected .3 --correlation 0 --prevalence .5",
            "at least 0.5",
        ),
        ("labels --target 35% --expected 30% --agreement 95% --pool 300", "Even a perfect judge"),
        ("labels --target 8% --expected 5% --agreement 1 --pool 999 --metric f1", "not 'f1'"),
        ("rows --metric roc_auc --target 0.8 --expected 0.9", "For AUC give --prevalence"),
        ("rows --metric roc_auc --target 0.9 --expected 0.9 --prevalence 30%", "unreachable"),
    ],
)
def test_the_commands(cli, command, words):
    result = cli("plan", *command.split())
    assert words in result.out + result.err
