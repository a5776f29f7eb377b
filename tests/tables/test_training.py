"""What a table must say, and what the certificate must then say, before anything is fitted."""

import numpy as np
import pandas as pd
import pytest

from riskbound.tables import training_data

N = 60


@pytest.fixture
def table(read):
    def table(options=None, **columns):
        usual = {"x": np.random.default_rng(0).normal(size=N).round(2), "y": ["a", "b"] * (N // 2)}
        return read(pd.DataFrame(usual | columns).to_csv(index=False), **options or {})

    return table


@pytest.mark.parametrize(
    ("y", "task"),
    [
        (["a", "b"] * 30, "classification"),
        ([3, 4, 5] * 20, "classification"),
        ([0.5, 1.5, 2.5] * 20, "regression"),
        (range(N), "regression"),
    ],
)
def test_the_task_is_guessed_and_the_guess_is_noted(table, y, task):
    data = training_data(table(y=y), target="Y")
    assert data.task == task
    assert data.notes[0].startswith(f"Task: {task}")


def test_the_task_option_settles_it(table):
    data = training_data(table(y=[3, 4, 5] * 20), target="y", task="regression")
    assert (data.task, data.y.dtype, data.notes) == ("regression", float, [])


def test_rows_without_a_target_are_counted(table):
    data = training_data(table(y=["a", "b", "", "NA"] * 15), target="y")
    assert (len(data.X), data.n_rows_without_target) == (30, 30)
    assert "30 rows of 60 had no target" in data.assumptions[0]
    assert "the first on line 4" in data.notes[1]


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (["a"] * N, "nothing to learn"),
        ([""] * N, "has no values"),
        ([f"word{'s' * row}" for row in range(N)], "too many to be classes"),
        ([-999, -999, *np.linspace(1, 9, N - 2).round(2)], r"missing=\('-999',\)"),
    ],
)
def test_a_target_that_cannot_be_learned(table, y, message):
    with pytest.raises(ValueError, match=message):
        training_data(table(y=y), target="y")


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("patient_id", np.arange(N) // 3),
        ("Subject", [f"s{row // 6}" for row in range(N)]),
        ("who", [f"P{row // 2:03}" for row in range(N)]),
    ],
)
def test_a_repeated_id_needs_group_or_independent(table, name, ids):
    rows = table(**{name: ids})
    for drop in ([], [name]):
        with pytest.raises(ValueError, match=f"groups='{name}'.*independent=True"):
            training_data(rows, target="y", drop=drop)
    grouped = training_data(rows, target="y", group=name)
    assert (len(set(grouped.groups)), list(grouped.X)) == (len(set(ids)), ["x"])
    declared = training_data(rows, target="y", independent=True)
    assert "declared to be independent" in declared.assumptions[0]


def test_an_id_that_gathers_whole_groups_is_asked_about(table):
    rows = table(visit_id=np.arange(N) // 2, patient_id=np.arange(N) // 6, item_id=[1, 2, 3] * 20)
    with pytest.raises(ValueError, match=r"30 groups hold 10 values.*groups='patient_id'"):
        training_data(rows, target="y", group="visit_id")
    assert training_data(rows, target="y", group="patient_id").assumptions == []


def test_codes_of_categories_are_not_ids(table):
    rows = table(type_id=[1, 2, 3] * 20, lipid=[4, 5, 6] * 20, id=range(N))
    assert training_data(rows, target="y").assumptions == []


def test_a_group_is_one_however_it_is_typed(table):
    data = training_data(table(who=["P7", "p7 ", "8", "8.0"] * 15), target="y", group="who")
    assert len(set(data.groups)) == 2
    with pytest.raises(ValueError, match=r"line 3.*names no group"):
        training_data(table(who=["a", ""] * 30), target="y", group="who")


def test_a_row_with_no_subgroup_is_reported_as_such(table):
    data = training_data(table(sex=["F", "F", "f", ""] * 15), target="y", by=["SEX"])
    assert set(data.by["sex"]) == {"F", "(missing)"}


def test_a_fault_in_a_dropped_column_stops_nobody(table):
    rows = table(z=["oops", *np.linspace(0, 1, N - 1)])
    assert list(training_data(rows, target="y", drop=["z"]).X) == ["x"]
