"""Run folders that commit 18f74e3 wrote still open, verify and predict as they did.

A saved model names each class by its module and holds its fitted attributes, so moving or renaming
either fails here. The samples are never regenerated; see tests/samples/README.md.
"""

import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import Pipeline

from riskbound.storage import load_run
from tests.saved_with import INSTALLED

SAMPLES = Path(__file__).parents[1] / "samples/runs-18f74e3"
SAVED_WITH = ("scikit-learn-1.9", "scikit-learn-1.10")
RUNS = sorted(file.parent for file in SAMPLES.glob("*/*/certificate.json"))
MODELS = [run for run in RUNS if (run / "model.skops").is_file()]
LOADABLE = [run for run in MODELS if run.parent.name == INSTALLED]

# Every estimator of that commit, other than base classes, under the name that its files hold.
ESTIMATORS = {
    "riskbound.models.column_subset.ColumnSubset",
    "riskbound.models.columns.TableEncoder",
    "riskbound.models.finite_class.FiniteClass",
    "riskbound.models.gibbs_linear.GibbsLinearClassifier",
    "riskbound.models.histogram.Histogram",
    "riskbound.models.intervals.Intervals",
    "riskbound.models.majority_vote.MajorityVote",
    "riskbound.models.neighbours.OrderedNeighboursClassifier",
    "riskbound.models.neighbours.OrderedNeighboursRegressor",
    "riskbound.models.norm_limiter.NormLimiter",
    "riskbound.models.private_learners.PrivateFiniteClass",
    "riskbound.models.private_learners.PrivateStump",
    "riskbound.models.ramp.RampClassifier",
    "riskbound.models.random_pick.RandomPick",
    "riskbound.models.shifted.ShiftedRegressor",
    "riskbound.models.stump.Stump",
}


def name_of(run):
    return f"{run.parent.name}/{run.name}"


def released(run):
    return json.loads((run.parent / "predicted.json").read_bytes())[run.name]


def new_rows(file):
    """Read new rows as a user of pandas would."""
    if file == "messy-new.csv":
        dates = {"parse_dates": ["visited"], "date_format": "%d.%m.%Y"}
        return pd.read_csv(SAMPLES / "rows" / file, sep=";", decimal=",", **dates)
    return pd.read_csv(SAMPLES / "rows" / file)


def outputs(model, rows):
    """Return all that a model says about the rows, other than its random draws."""
    last, encoded = model, rows
    while isinstance(last, Pipeline):
        encoded = last[:-1].transform(encoded) if len(last) > 1 else encoded
        last = last[-1]
    found = {}
    if hasattr(last, "predict_distribution"):
        found["answers"], found["chances"] = last.predict_distribution(encoded)
    else:
        found["predict"] = model.predict(rows)
    if type(last).__name__ != "RandomPick":  # whose probabilities are a random member's
        for method in ("predict_proba", "decision_function"):
            if hasattr(model, method):
                found[method] = getattr(model, method)(rows)
    elif hasattr(model, "predict_proba"):
        found["members_proba"] = [member.predict_proba(encoded) for member in last.members]
    if hasattr(model, "classes_"):
        found["classes"] = model.classes_
    return {name: np.asarray(values).tolist() for name, values in found.items()}


def matches(found, expected):
    found, expected = np.asarray(found), np.asarray(expected)
    if expected.dtype.kind == "f":
        return np.isclose(found, expected, rtol=1e-9, atol=1e-12)
    return found == expected


def assert_possible(predictions, before):
    """Each row has the released prediction or, if that was random, one that it could have been."""
    answers = before["answers"] if "answers" in before else [before["predict"]]
    possible = np.greater(before.get("chances", 1), 0)
    assert len(predictions) == len(answers[0])
    assert (matches(predictions, answers) & possible).any(axis=0).all()


@pytest.mark.parametrize("run", LOADABLE, ids=name_of)
def test_a_model_predicts_as_it_did(run):
    stored, model = released(run), load_run(run).model
    rows, before = new_rows(stored["rows"]), stored["python"]
    now = outputs(model, rows)
    for name, expected in before.items():
        assert np.shape(now[name]) == np.shape(expected), name
        assert matches(now[name], expected).all(), name
    assert_possible(model.predict(rows).tolist(), before)
    if "members_proba" in before:
        drawn = model.predict_proba(rows)
        assert matches(drawn, before["members_proba"]).all(axis=2).any(axis=0).all()


@pytest.mark.parametrize("run", LOADABLE, ids=name_of)
def test_the_predict_command_answers_as_it_did(run, cli):
    stored = released(run)
    result = cli("predict", run, SAMPLES / "rows" / stored["rows"])
    assert result.status == 0, result.err
    table = pd.read_csv(io.StringIO(result.out))
    assert list(table) == [*stored["ids"], "prediction"]
    assert {name: table[name].tolist() for name in stored["ids"]} == stored["ids"]
    assert_possible(table["prediction"].tolist(), stored["python"])


@pytest.mark.parametrize("run", [run for run in MODELS if run not in LOADABLE], ids=name_of)
def test_a_model_from_another_scikit_learn_names_the_one_that_it_needs(run, cli):
    result = cli("predict", run, SAMPLES / "rows" / released(run)["rows"])
    assert result.status == 2
    assert f"scikit-learn=={run.parent.name.removeprefix('scikit-learn-')}." in result.err


@pytest.mark.parametrize("run", RUNS, ids=name_of)
def test_a_run_verifies_and_can_be_written_up(run, cli, tmp_path):
    for command in (["verify", run], ["report", run, "--out", tmp_path / "page.html"]):
        result = cli(*command)
        assert result.status == 0, result.out + result.err


def types_in(run):
    found = set()

    def note(node):
        if "__class__" in node:
            found.add(f"{node.get('__module__')}.{node['__class__']}")
        return node

    with zipfile.ZipFile(run / "model.skops") as archive:
        json.loads(archive.read("schema.json"), object_hook=note)
    return found


@pytest.mark.parametrize("saved_with", SAVED_WITH)
def test_the_samples_hold_every_released_estimator(saved_with):
    runs = [run for run in MODELS if run.parent.name == saved_with]
    predicted = json.loads((SAMPLES / saved_with / "predicted.json").read_bytes())
    assert {run.name for run in runs} == set(predicted)
    held = {name for run in runs for name in types_in(run)}
    assert {name for name in held if name.startswith("riskbound.")} == ESTIMATORS
