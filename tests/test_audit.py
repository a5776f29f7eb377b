"""A quick seeded slice of benchmarks/audit. A valid method fails it at most once in 1,000."""

from dataclasses import replace

import pandas as pd
import pytest
from sklearn.datasets import load_diabetes, load_wine

import riskbound as rb
from benchmarks.audit.cells import Cell, cells
from benchmarks.audit.populations import Population, clustered, past_a_threshold, pure_noise
from benchmarks.audit.summary import table, too_many_misses
from riskbound.auto.presets import Recipe, TableShape, all_recipes
from riskbound.methods.method import Method
from tests.coverage import assert_covers

WINE = Population("wine", *load_wine(return_X_y=True))
DIABETES = Population("diabetes", *load_diabetes(return_X_y=True), is_classification=False)


def test_every_method_has_a_recipe_and_so_is_audited():
    exported = [getattr(rb, name) for name in rb.__all__]
    methods = {each for each in exported if isinstance(each, type) and issubclass(each, Method)}
    recipes = all_recipes(TableShape(n_rows=200, n_columns=5, n_classes=2))
    assert {type(recipe.method) for recipe in recipes} == methods


@pytest.mark.parametrize(
    ("population", "every_metric", "at_least"),
    [(pure_noise(), False, 35), (WINE, False, 15), (DIABETES, True, 15), (clustered(), False, 3)],
    ids=["noise", "wine", "diabetes", "clustered"],
)
def test_one_run_of_every_cell(population, every_metric, at_least):
    missed = []
    for seed, cell in enumerate(cells(population, 200, n_candidates=1, every_metric=every_metric)):
        if cell.recipe is not None:
            missed += [run[0] for run in cell.runs([seed])]
    assert len(missed) >= at_least
    assert_covers(sum(missed), len(missed))


class Careless(rb.HoldOut):
    def run(self, problem):
        question = replace(problem.question, confidence_level=0.75)
        return super().run(replace(problem, question=question))


def test_just_past_a_threshold_hold_out_holds_and_a_careless_method_is_caught():
    stump, rows = {"stump": rb.models.Stump()}, []
    for name, method, count in (("hold-out", rb.HoldOut(), 300), ("careless", Careless(), 150)):
        cell = Cell(name, "error", past_a_threshold(200), 200, Recipe(name, method, stump))
        rows += [(name, "error", "threshold", 200, *run) for run in cell.runs(range(count))]
    runs = pd.DataFrame(rows, columns=["method", "metric", "population", "n", "missed", "slack"])
    assert {key[0] for key, *_ in too_many_misses(runs, 0.001)} == {"careless"}
    n_missed = runs["missed"][:300].sum()
    assert n_missed >= 4  # it is tight: 15 are expected
    assert f"| hold-out | {n_missed / 300:.1%} of 300" in table(runs, ["method"])
