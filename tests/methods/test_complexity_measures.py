"""Each class's measures equal those of the same class written out as a list of rules."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from riskbound.evaluation.mean_loss import mean_loss
from riskbound.methods.complexity import measures
from riskbound.methods.complexity.classes import find_class
from riskbound.methods.complexity.theorem_inputs import gather
from riskbound.methods.loop import Sample
from riskbound.models import FiniteClass, Histogram, Intervals, Stump
from tests.models.every_rule import cell_labelings, interval_labelings, stump_labelings

X = np.array([[0.0], [0], [1], [2], [2], [2], [3], [4], [5], [5], [6]])
Y = np.array([1, -1, -1, 1, 1, -1, 1, -1, 1, 1, 1])
EVERY_SIGN = np.array(list(product([-1, 1], repeat=11)), dtype=np.int8).T
CLASSES = {
    "stump": (Stump(), stump_labelings(X)),
    "intervals": (Intervals(2), interval_labelings(X, 2)),
    "histogram": (Histogram(edges=[2]), cell_labelings(X, 2)),
}


def measured(model, X=X):
    loss = mean_loss("error")
    sample = Sample(
        X=X, y=Y, X_aside=None, y_aside=None, loss=loss, labels=[-1, 1], two_sided=False, seed=0
    )
    return find_class(model)(model, sample)


def listed(labelings):
    """Row numbers stand in for the features, so that a labeling is a rule."""
    rules = [lambda rows, each=each: each[rows[:, 0]] for each in labelings]
    return measured(FiniteClass(rules), np.arange(11)[:, None])


def inputs(bound, rules, n_draws=40):
    return gather(bound, rules, inequality=None, n_draws=n_draws).inputs


@pytest.mark.parametrize("name", CLASSES)
def test_suprema_are_those_of_the_losses(name):
    model, labelings = CLASSES[name]
    expected = ((2 * (labelings != Y) - 1) @ EVERY_SIGN).max(axis=0)
    for rules in (measured(model), listed(labelings)):
        assert (rules.suprema(EVERY_SIGN) == expected).all()
        assert np.exp(rules.entropy()) == pytest.approx(len(labelings))
        sampled = inputs("rademacher", rules, n_draws=20_000)["complexity"]
        assert sampled == pytest.approx(expected.mean() / 11, abs=0.01)  # five standard errors
    assert inputs("rademacher", listed(labelings))["n_draws"] == 40


@pytest.mark.parametrize("name", ["stump", "histogram"])
def test_labelings_are_tallied_by_their_error(name):
    model, labelings = CLASSES[name]
    expected = Counter((labelings != Y).mean(axis=1))
    for rules in (measured(model), listed(labelings)):
        assert dict(zip(*rules.labeling_tally(), strict=True)) == expected


def test_a_shell_counts_the_labelings_of_empty_cells_too():
    errors, counts = measured(Histogram(edges=[2, 50, 60])).rule_tally()
    expected = Counter((cell_labelings(X, 2) != Y).mean(axis=1).tolist() * 4)
    assert dict(zip(errors, counts, strict=True)) == expected


def test_the_local_complexity_of_stumps_on_several_columns():
    wide = np.column_stack([X, X[::-1] % 3, np.ones(11)])
    ours = inputs("local-rademacher", measured(Stump(), wide))["complexities"]
    assert ours == pytest.approx(
        inputs("local-rademacher", listed(stump_labelings(wide)))["complexities"]
    )
    losses = stump_labelings(wide) != Y
    whole = (2 / 11 * losses @ EVERY_SIGN).max(axis=0).clip(0).mean()
    sampled = inputs("local-rademacher", measured(Stump(), wide), 5000)["complexities"][-1]
    assert sampled == pytest.approx(whole, abs=0.02)


def test_the_discrepancy_halves_the_same_rows_that_the_mean_counts(monkeypatch):
    rules, seen = measured(Stump()), []
    monkeypatch.setattr(measures, "_SIGNS_AT_ONCE", 11 * 7)
    monkeypatch.setattr(rules, "suprema", lambda signs: seen.append(signs) or 3 * abs(signs).max(0))
    evidence = gather("discrepancy", rules, inequality=None, n_draws=30)
    signs = np.hstack(seen)
    kept = signs.any(axis=1)
    assert (signs.shape, kept.sum(), evidence.n) == ((11, 30), 10, 10)
    assert signs[kept].all()
    assert not signs.sum(axis=0).any()
    assert len(np.unique(signs.T, axis=0)) > 20
    assert evidence.inputs == {"mean": rules.losses[kept].mean(), "discrepancy": 0.3}


def test_bousquets_form_gets_the_worst_rules_error():
    labelings = CLASSES["stump"][1]
    worst = (labelings != Y).mean(axis=1).max()
    assert inputs("rademacher-bousquet", listed(labelings))["largest_error"] == worst
