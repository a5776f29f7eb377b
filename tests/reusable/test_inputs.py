"""Labels, ids and settings: what matches, what is refused, and that neither tells on the labels."""

import json

import numpy as np
import pandas as pd
import pytest

from riskbound import ReusableHoldout

IDS = [f"r{number:03}" for number in range(100)]
PETS = np.random.default_rng(0).permutation(["cat", "dog"] * 50).tolist()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test.db"


@pytest.mark.parametrize(
    ("truth", "spellings"),
    [
        ([0, 1], [[0.0, 1.0], [False, True], ["0", "1"], ["FALSE", "True"], np.float32([-0.0, 1])]),
        (
            ["No", "Café au lait"],
            [["no ", "CAFE\u0301  AU LAIT"], pd.Categorical(["no", "café au lait"])],
        ),
        ([1, "3+"], [["1", "3+"], [1.0, " 3+"], [b"1", b"3+"]]),
    ],
)
def test_other_spellings_are_the_same_predictions(path, truth, spellings):
    holdout = ReusableHoldout.create(path, truth)
    assert holdout.submit(truth).estimate == 0
    assert all(holdout.submit(each).is_repeat for each in spellings)


def test_declared_classes_may_differ_only_in_case_or_zeros(path):
    classes = ["a", "A", "7", "007"]
    holdout = ReusableHoldout.create(path, classes, labels=classes)
    assert holdout.submit(["a", "a", 7, "7"]).estimate == 0.5


def test_a_prediction_outside_the_declared_classes_is_an_error_and_is_pointed_out(path):
    holdout = ReusableHoldout.create(path, PETS, labels=["cat", "dog"])
    with pytest.raises(ValueError, match="none of this holdout's classes"):
        holdout.submit(["c", "d"] * 50)
    answer = holdout.submit([pet.replace("dog", "dgo") for pet in PETS])
    assert (answer.query, answer.estimate) == (1, 0.5)
    assert "'dgo'" in str(answer)


@pytest.mark.parametrize("mechanism", ["ladder", "split"])
def test_an_answer_of_all_wrong_suggests_the_spelling(path, mechanism):
    answer = ReusableHoldout.create(path, PETS, mechanism).submit(["c", "d"] * 50)
    assert "written as the labels are" in str(answer)


def test_rows_are_joined_by_id(path):
    rng = np.random.default_rng(0)
    y, order = rng.integers(3, size=100), rng.permutation(100)
    holdout = ReusableHoldout.create(path, y, ids=np.arange(100))
    assert holdout.submit(y[order], ids=order.astype(float)).estimate == 0
    assert holdout.submit(y[order], ids=order.astype(str)).is_repeat
    assert holdout.submit(y, ids=[f" {number}" for number in range(100)]).is_repeat


BAD_SUBMISSIONS = [
    ({"y_pred": PETS[:98], "ids": IDS[:98]}, r"2 with no prediction \('r098', 'r099'\)"),
    ({"y_pred": PETS[:1], "ids": ["x"]}, r"100 with no .*'r000', .*1 not in the holdout \('x'\)"),
    ({"y_pred": PETS, "ids": ["r000", *IDS[:99]]}, "more than one row: 'r000'"),
    ({"y_pred": PETS, "ids": [*IDS[:99], "x"]}, "1 not in the holdout"),
    ({"y_pred": PETS}, "joins rows by id"),
    ({"y_pred": PETS[:99], "ids": IDS}, "99 rows"),
    ({"y_pred": [None, *PETS[1:]], "ids": IDS}, "missing"),
    ({"y_pred": [0.3] * 100, "ids": IDS}, "not probabilities"),
    ({"y_pred": [np.inf] * 100, "ids": IDS}, "not look like classes"),
    ({"y_pred": [0, 1] * 50, "ids": IDS}, "classes are text"),
    ({"y_pred": [PETS[:2]] * 100, "ids": IDS}, "one value per row"),
    ({"y_pred": {"a": PETS}, "ids": IDS}, "submit_batch"),
]


@pytest.mark.parametrize(("submission", "message"), BAD_SUBMISSIONS)
def test_a_bad_submission_costs_nothing(path, submission, message):
    holdout = ReusableHoldout.create(path, PETS, ids=IDS)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        holdout.submit(**submission)
    assert path.read_bytes() == before


def test_two_test_sets_with_the_same_answers_cannot_be_told_apart(tmp_path):
    """They differ in their classes, in their exact errors, and in the order of their rows."""

    def seen_by_a_submitter(name, y, ids):
        holdout = ReusableHoldout.create(tmp_path / name, y, ids=ids, n_levels=10)
        seen = [holdout.describe(), str(holdout.outlook())]
        # Two classes that neither has are not taken for a repeat, or that would test for a class.
        for guess in ("cat", "bird", "fish", "newt", "Cat"):
            seen.append(holdout.submit([guess] * 100, ids=IDS).to_dict())
        for submission, message in BAD_SUBMISSIONS:
            with pytest.raises(ValueError, match=message) as caught:
                holdout.submit(**submission)
            seen.append(str(caught.value))
        seen += [holdout.status().to_dict(), holdout.settings]
        text = json.dumps(seen).replace(holdout.settings["ledger_id"], "")
        # A fingerprint follows from the rest of its certificate, which holds the ledger's id.
        varying = r'\d{4}-\d\d-\d\dT[\d:]+Z|"fingerprint": "\w+"'
        return pd.Series([text]).str.replace(varying, "", regex=True)[0]

    mixed = np.random.default_rng(0).permutation(IDS).tolist()
    first = seen_by_a_submitter("a.db", ["cat"] * 61 + ["dog"] * 39, mixed)
    assert first == seen_by_a_submitter("b.db", ["bird"] * 31 + ["cat"] * 69, mixed[::-1])
    assert "dog" not in first


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        ([], {}, "empty"),
        ([0, None], {}, "missing"),
        ([0.5, 1], {}, "give cap"),
        (["Yes", "yes "], {}, "written in two ways"),
        (PETS, {"labels": ["cat"]}, "not declared: 'dog'"),
        (PETS, {"labels": ["cat", "dog", "cat"]}, "each class once"),
        (PETS, {"cap": 1}, "real numbers"),
        ([1, 2], {"metric": "capped_mse"}, "needs a positive, finite cap"),
        ([1, 2], {"metric": "error", "cap": 1}, "Leave one out"),
        (PETS, {"metric": "recall"}, "certifies one of"),
        (PETS, {"ids": ["a"] * 100}, "more than one row"),
        (PETS, {"mechanism": "ladders"}, "Choose from"),
        (PETS, {"n_queries": 0}, "whole number"),
        (PETS, {"n_queries": 2.5}, "whole number"),
        (PETS, {"noise": 0.1}, "takes no noise"),
        (PETS, {"mechanism": "thresholdout", "noise": 0}, "above 0"),
        (PETS, {"mechanism": "split", "n_queries": 101}, "its own rows"),
        (PETS, {"confidence_level": 95}, "pass 0.95"),
    ],
)
def test_a_refused_holdout_leaves_no_file(path, y, options, message):
    with pytest.raises(ValueError, match=message):
        ReusableHoldout.create(path, y, **options)
    assert not path.exists()


@pytest.mark.parametrize("train_error", [None, 5, -0.1, np.nan, "0.1"])
def test_thresholdout_needs_a_training_error(path, train_error):
    holdout = ReusableHoldout.create(path, PETS, "thresholdout")
    with pytest.raises(ValueError, match=r"train.* error|train_error"):
        holdout.submit(PETS, train_error=train_error)
