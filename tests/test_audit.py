"""A quick seeded slice of benchmarks/audit, and proof that it catches any one broken method.

Valid methods fail the slice, all cells together, at most once in 1,000.
"""

from collections import Counter
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.datasets import load_diabetes, load_wine
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from benchmarks.audit import hold_out, practices
from benchmarks.audit.__main__ import audits, main
from benchmarks.audit.families import MOST, Cell, audit, cells, plan
from benchmarks.audit.populations import (
    Population,
    clustered,
    flipped,
    past_a_threshold,
    pure_noise,
)
from benchmarks.audit.runs import Run, judge
from benchmarks.audit.summary import FEWEST_CLAIMS, ruled_out, table, too_many_misses
from benchmarks.audit.truth import Truth, weighted_auc
from riskbound.auto.presets import Recipe, TableShape, all_recipes
from riskbound.methods.method import Method
from tests.coverage import FALSE_ALARM_RATE

N_ROWS = 200
WINE = Population("wine", *load_wine(return_X_y=True))
DIABETES = Population("diabetes", *load_diabetes(return_X_y=True), is_classification=False)
# Samples almost never hold a mistake, so a bound with no margin misses almost every time.
HIDDEN = flipped("hidden", 1e-7)
HIDDEN_NUMBERS = Population("outliers", HIDDEN.X, np.array([0, 1, 1e8, 1e8]), False, HIDDEN.chances)
# A cell that misses its first run gets more, and fails if it misses this many of them.
RETRIES, TOO_MANY = 6, 4
LEAST = dict.fromkeys(MOST, 2) | {"most_rows_seen": 500}


@cache
def slice_of(population):
    cap = None if population.is_classification else population.span
    metric = {WINE: "accuracy", DIABETES: "capped_mse"}.get(population)
    found = cells(population, N_ROWS, metric, choosing=(), most=LEAST)
    return [replace(cell, cap=cap) for cell in found]


@cache
def real_claims(population, at, seed):
    return slice_of(population)[at].claims(seed)


def is_caught(population, at, sabotage=lambda claim, _: claim):
    def misses(trial):
        claims, truths = real_claims(population, at, 100 * at + trial)
        return judge(list(map(sabotage, claims, truths)), truths)[0]

    n_missed = 0
    for trial in range(1, RETRIES + 1) if misses(0) else ():
        n_missed += misses(trial)
        if n_missed == TOO_MANY:
            return True
    return False


POPULATIONS = [HIDDEN, HIDDEN_NUMBERS, pure_noise(), WINE, DIABETES, clustered()]


def test_every_method_has_a_recipe_and_so_is_audited():
    exported = [getattr(rb, name) for name in rb.__all__]
    methods = {each for each in exported if isinstance(each, type) and issubclass(each, Method)}
    recipes = all_recipes(TableShape(n_rows=200, n_columns=5, n_classes=2))
    assert {type(recipe.method) for recipe in recipes} == methods


def test_the_slice_keeps_to_its_false_alarm_rate():
    n_cells = sum(len(slice_of(population)) for population in POPULATIONS)
    assert n_cells * 0.05 * stats.binom.sf(TOO_MANY - 1, RETRIES, 0.05) < FALSE_ALARM_RATE


@pytest.mark.parametrize(
    ("population", "at_least"),
    list(zip(POPULATIONS[2:], [35, 15, 10, 3], strict=True)),
    ids=lambda each: getattr(each, "name", ""),
)
def test_no_method_keeps_missing(population, at_least):
    found = list(enumerate(slice_of(population)))
    assert [cell.recipe.name for at, cell in found if is_caught(population, at)] == []
    assert sum(bool(real_claims(population, at, 100 * at)[0]) for at, _ in found) >= at_least


def just_misses(claim, truth):
    return replace(claim, upper=truth * (1 - 1e-3))


def reports_the_estimate(claim, _):
    """Compression's estimate can count the rows that it kept as mistakes, which is a margin."""
    return replace(claim, upper=claim.estimate - claim.inputs.get("n_compressed", 0) / claim.n)


@pytest.mark.parametrize("population", POPULATIONS[:2], ids=lambda each: each.name)
def test_each_method_passes_and_is_caught_when_it_alone_is_sabotaged(population):
    verdicts = {
        cell.recipe.name: [
            is_caught(population, at),
            is_caught(population, at, just_misses),
            is_caught(population, at, reports_the_estimate),
        ]
        for at, cell in enumerate(slice_of(population))
    }
    assert {name: each for name, each in verdicts.items() if each != [False, True, True]} == {}


class Careless(rb.HoldOut):
    def run(self, problem):
        question = replace(problem.question, confidence_level=0.5)
        return super().run(replace(problem, question=question))


def test_just_past_a_threshold_hold_out_holds_and_a_careless_method_is_caught():
    stump, rows = {"stump": rb.models.Stump()}, []
    for name, method, count in (("hold-out", rb.HoldOut(), 60), ("careless", Careless(), 20)):
        cell = Cell(Recipe(name, method, stump), "error", past_a_threshold(N_ROWS), N_ROWS)
        rows += map(cell.run, range(count))
    runs = pd.DataFrame(rows)
    assert {key[0] for key, *_ in too_many_misses(runs, FALSE_ALARM_RATE)} == {"careless"}
    assert runs["missed"][:60].any()  # it is tight: 3 are expected


@pytest.mark.parametrize("population", [WINE, DIABETES, clustered()], ids=lambda each: each.name)
def test_one_fit_gives_the_claims_of_a_search_for_each_metric(population):
    trial, metrics = hold_out.Trial(population, 100, 0), hold_out.metrics_for(population)
    own = [list(trial.own_claims(metric)) for metric in metrics]
    trial.search = None  # so that no claim can come from a new fit
    assert [list(trial.claims(metric)) for metric in metrics] == own
    assert all(sum(claim.delta for claim in claims) == pytest.approx(0.05) for claims in own)
    truth = Truth(trial.model, population, trial.labels)
    gaps = [truth.of(claim) - claim.estimate for claim, *_ in own if claim.estimate is not None]
    assert np.median(np.abs(gaps)) < 0.15 * population.span


def test_runs_are_counted_in_trials():
    totals = Counter()
    for cell, count in plan([WINE, DIABETES], N_ROWS, audit.n_runs):
        totals[cell.recipe.name, cell.metric] += count
    assert totals["privacy", "error"] == 1_000
    assert min(totals.values()) >= 100


def test_the_true_auc_is_scikit_learns():
    actual, scores, weights = np.random.default_rng(0).integers(1, 6, (3, 100))
    expected = roc_auc_score(actual > 2, scores, sample_weight=weights)
    assert weighted_auc(actual > 2, scores, weights) == pytest.approx(expected)


def test_common_practice_is_grid_search():
    X, y, _ = pure_noise().sample(100, 0)
    folds = KFold(5, shuffle=True, random_state=3)
    search = GridSearchCV(DecisionTreeClassifier(random_state=3), practices.GRID, cv=folds)
    search.fit(X, y)
    model, scores = practices.tuned_tree(X, y, 3)
    assert scores.mean() == pytest.approx(search.best_score_)
    assert scores.std() == pytest.approx(search.cv_results_["std_test_score"][search.best_index_])
    assert (model.predict(-X) == search.predict(-X)).all()


def test_a_row_states_what_it_rules_out_or_is_only_named():
    assert ruled_out(0, FEWEST_CLAIMS) < 0.05 < ruled_out(0, FEWEST_CLAIMS - 1)
    rows = [Run("tight", "error", "p", 9, trial < 3, 0.1) for trial in range(100)]
    rows += [Run("vacuous", "error", "p", 9, False, claimed=trial < 8) for trial in range(100)]
    *_, row, _, named = table(pd.DataFrame(rows), ["method"]).splitlines()
    assert row == "| tight | 100 | 100 | 3.0% | 7.6% | 0.100 |"
    assert named == "Too few claims to show anything: vacuous (8 of 100 runs)."


def test_the_command_lists_runs_and_reports(tmp_path, capsys):
    assert main([]) == 0
    assert [line.split()[0] for line in capsys.readouterr().out.splitlines()] == list(audits())
    options = ["families", "--out", str(tmp_path), "--runs", "1", "--methods", "private-stump"]
    assert main(options) == 0
    assert "private-stump, error (2 of 2 runs)" in capsys.readouterr().out
    runs = pd.read_csv(path := tmp_path / "families.csv")
    pd.concat([runs[:1].assign(missed=True)] * 5).to_csv(path, index=False)
    assert main([*options, "--report"]) == 1
