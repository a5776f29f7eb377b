"""What ``select`` does unasked where a class is rare."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB

import riskbound as rb


def table(shares, n_rows=900):
    generator = np.random.default_rng(0)
    weights = np.array([*shares.values()])
    codes = generator.choice(len(shares), n_rows, p=weights / weights.sum())
    X = generator.normal(size=(n_rows, 2)) + codes[:, None]
    return pd.DataFrame(X, columns=["a", "b"]).assign(y=np.array([*shares])[codes])


def select(rows, **options):
    options = {"models": GaussianNB(), "independent": True, "progress": False} | options
    return rb.select(rows, "y", task="classification", **options)


def of(label, *metrics):
    return [(metric, label) for metric in metrics]


@pytest.mark.parametrize(
    ("shares", "options", "more"),
    [
        ({"genuine": 95, "fraud": 5}, {}, of("fraud", "recall", "precision")),
        ({"genuine": 95, "fraud": 5}, {"require": "error<=9%"}, of("fraud", "recall", "precision")),
        (
            {"genuine": 95, "fraud": 5},
            {"pos_label": "genuine"},
            of("genuine", "specificity", "npv"),
        ),
        ({"yes": 95, "no": 5}, {}, of("yes", "specificity", "npv")),
        ({"yes": 95, "no": 5}, {"pos_label": "no"}, of("no", "recall", "precision")),
        ({"genuine": 95, "fraud": 5}, {"metrics": "error"}, []),
        ({"genuine": 85, "fraud": 15}, {}, []),
        ({"a": 47, "b": 47, "c": 6}, {}, of("c", "recall", "precision")),
        ({"a": 90, "b": 5, "c": 5}, {}, [(m, c) for m in ("recall", "precision") for c in "abc"]),
        ({"a": 47, "b": 47, "c": 6}, {"pos_label": "a"}, of("a, b, c", "balanced_accuracy")),
        (dict.fromkeys(range(26), 1), {}, []),
    ],
)
def test_the_claims_that_are_added(shares, options, more):
    certificate = select(table(shares), **options).certificate
    assert [(claim.metric, claim.of) for claim in certificate.claims] == [("error", None), *more]
    assert any("--require" in note for note in certificate.notes) == bool(more)


def test_a_rare_class_is_taken_for_positive_aloud_and_no_other_is_guessed():
    certificate = select(table({"genuine": 95, "fraud": 5}), require="recall>=50%").certificate
    assert certificate["recall"].of == "fraud"
    assert "The positive class is 'fraud', the rare one." in certificate.notes
    with pytest.raises(rb.Refusal, match="Which class is the positive one"):
        select(table({"genuine": 70, "fraud": 30}), require="recall>=50%")


def test_the_run_recounts(tmp_path):
    rows = table({"genuine": 95, "fraud": 5})
    select(rows).save(tmp_path / "run")
    assert rb.verify(tmp_path / "run", rows).recounted


@pytest.mark.parametrize("blend", [True, False])
def test_recall_alone_does_not_choose_the_model_that_flags_everything(blend):
    rows, everything = table({0: 80, 1: 20}), DummyClassifier(strategy="constant", constant=1)
    run = select(rows, metrics="recall", models=[everything, GaussianNB()], blend=blend)
    assert run.predict(rows).mean() < 0.5
    assert [claim.metric for claim in run.certificate.claims] == ["recall"]


def test_where_nothing_can_be_claimed_about_it_there_is_a_caution():
    rows = table({0: 95, 1: 5})
    for options in ({"method": "cross-validation"}, {"abstain": True, "require": "error<=6%"}):
        leads = [caution.lead for caution in select(rows, **options).certificate.cautions]
        assert "This says little about a rare class." in leads
