"""The positive class is never guessed, and a label that is no class never flatters a model."""

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import riskbound as rb

COLUMNS = ("--truth", "dx", "--prediction", "ai")


def rows(*cells):
    """Shuffle rows that are given as (truth, prediction, how many)."""
    table = pd.DataFrame([cell[:2] for cell in cells for _ in range(cell[2])], columns=["dx", "ai"])
    return table.sample(frac=1, random_state=0).reset_index(drop=True)


def half_missed(ill="cancer", well="normal"):
    return rows((ill, ill, 50), (ill, well, 50), (well, well, 100))


def learnable(table):
    noise = np.random.default_rng(0).normal(size=len(table))
    return pd.DataFrame({"x": noise + 2 * (table.dx == table.dx[0]), "dx": table.dx})


def test_a_gate_asks_for_the_positive_class(cli, tmp_path):
    half_missed().to_csv(file := tmp_path / "rows.csv", index=False)
    gate = ("certify", file, *COLUMNS, "--require", "sensitivity>=90%")
    asked = cli(*gate)
    assert (asked.status, asked.out) == (2, "")
    assert "--positive" in asked.err
    assert cli(*gate, "--positive", "cancer").status == 1


@pytest.mark.parametrize("metric", ["recall", "specificity", "npv", "f1", "roc_auc", "brier"])
@pytest.mark.parametrize("labels", [("cancer", "normal"), (1, 2), ("M", "F"), (-1, 0)])
def test_every_claim_that_depends_on_it_asks(metric, labels):
    table = half_missed(*labels)
    with pytest.raises(ValueError, match="Name it with pos_label"):
        rb.certify(table.dx, table.ai, y_score=np.linspace(0, 1, 200), metrics=metric)


@pytest.mark.parametrize(
    "labels", [(1, 0), (1, -1), (True, False), ("Yes", "no"), ("pos", "neg"), ("+", "-")]
)
def test_labels_may_say_which_is_positive(labels):
    table = half_missed(*labels)
    claim = rb.certify(table.dx, table.ai, metrics="recall")["recall"]
    assert (claim.of, claim.estimate) == (str(labels[0]), 0.5)


def test_a_metric_that_is_the_same_either_way_does_not_ask():
    table = half_missed()
    chance = np.where(table.ai == "cancer", 0.8, 0.3)
    metrics = ["error", "balanced_accuracy", "roc_auc", "brier"]
    given = {"y_score": np.column_stack([chance, 1 - chance]), "metrics": metrics}
    found = [
        [claim.estimate for claim in rb.certify(table.dx, table.ai, **given, pos_label=each).claims]
        for each in (None, "cancer")
    ]
    assert found[0] == pytest.approx(found[1])


def test_selection_asks_too():
    table = learnable(half_missed())
    with pytest.raises(ValueError, match="Name it with pos_label"):
        rb.select(table, "dx", metrics=["error", "recall"], models="linear")
    search = rb.CertifiedSearch(GaussianNB(), metrics="precision")
    with pytest.raises(ValueError, match="Name it with pos_label"):
        search.fit(table[["x"]], table.dx)
    search.set_params(metrics=["roc_auc", "brier"]).fit(table[["x"]], table.dx)
    assert search.certificate_["roc_auc"].estimate > 0.8
    search.set_params(metrics="recall").fit(table[["x"]], half_missed("Yes", "no").dx)
    assert search.certificate_["recall"].of == "Yes"


UNDECIDED = rows(("cancer", "cancer", 100), ("normal", "normal", 50), ("normal", "unsure", 50))


@pytest.mark.parametrize("metric", ["specificity", "npv", "precision", "f1"])
@pytest.mark.parametrize("labels", [(), ("--label", "cancer", "--label", "normal")])
def test_a_prediction_that_is_no_class_stops_a_gate(metric, labels, cli, tmp_path):
    UNDECIDED.to_csv(file := tmp_path / "rows.csv", index=False)
    gate = ("--positive", "cancer", "--require", f"{metric}>=90%", *labels)
    result = cli("certify", file, *COLUMNS, *gate)
    assert result.status == 2
    assert "In 50 rows the prediction is no row's class ('unsure')" in result.err


def test_it_goes_on_where_such_a_prediction_is_a_mistake():
    certificate = rb.certify(
        UNDECIDED.dx, UNDECIDED.ai, metrics=["error", "recall"], pos_label="normal"
    )
    assert [claim.estimate for claim in certificate.claims] == [0.25, 0.5]
    assert "'unsure'" in certificate.notes[0]


def test_it_cannot_silence_a_monitor():
    table = half_missed()
    certificate = rb.certify(table.dx, table.ai, metrics="specificity", pos_label="cancer")
    with pytest.raises(ValueError, match="no row's class"):
        rb.monitor_table(certificate, UNDECIDED, truth="dx", prediction="ai")


@pytest.mark.parametrize("junk", [["abstain"], ["b."], [f"I think {i}" for i in range(30)]])
def test_junk_among_many_classes_stops_too(junk):
    table = rows(*((c, c, 50) for c in "abc"), *(("a", said, 1) for said in junk))
    with pytest.raises(ValueError, match="no row's class"):
        rb.certify(table.dx, table.ai, metrics="precision")


@pytest.mark.parametrize("stray", ["yes.", "Y", "yse", "yess", "true", "unknown"])
def test_a_stray_truth_cannot_hide_misses(stray):
    table = rows(("yes", "yes", 90), (stray, "no", 15), ("no", "no", 100))
    with pytest.raises(ValueError, match="in 15 rows"):
        rb.certify(table.dx, table.ai, metrics="recall", pos_label="yes")
    with pytest.raises(ValueError, match="in 15 rows"):
        rb.certify(table.dx, y_score=table.ai == "yes", metrics="brier", pos_label="yes")
    labels = ["yes", "no", stray]
    declared = rb.certify(table.dx, table.ai, metrics="recall", pos_label="yes", labels=labels)
    assert declared["recall"].n == 90


def test_a_stray_truth_stops_every_command(tmp_path):
    table = rows(("yes", "yes", 90), ("yes.", "no", 15), ("no", "no", 100))
    certificate = rb.certify(["yes", "no"] * 50, ["yes", "no"] * 50, metrics="recall")
    for job in (
        lambda: rb.certify_table(table, truth="dx", prediction="ai"),
        lambda: rb.select(learnable(table), "dx", metrics="recall", pos_label="yes"),
        lambda: rb.monitor_table(certificate, table, truth="dx", prediction="ai"),
        lambda: rb.ReusableHoldout.create(tmp_path / "ledger.db", table.dx),
    ):
        with pytest.raises(ValueError, match="looks like 'yes'"):
            job()


@pytest.mark.parametrize(
    "classes",
    [
        ("cat", "dog", "bat"),
        (0, 1, 2),
        (1, 0, -1),
        ("yes", "no", "maybe"),
        ("typical", "benign", "atypical"),
        ("A", "B", "A+"),
        ("BBB", "A", "BB"),
        ("N", "V", "F"),
        ("stage II", "stage I", "stage III"),
        (".", "NN", ","),
    ],
)
def test_a_rare_class_is_no_stray(classes):
    first, second, rare = classes
    table = rows((first, first, 100), (second, second, 100), (rare, second, 2))
    found = rb.certify(table.dx, table.ai, metrics="specificity", pos_label=first)
    assert found["specificity"].n == 102


def test_a_rare_class_may_be_predicted_and_absent():
    table = rows(*((c, c, 50) for c in ("cat", "dog", "fox")), ("cat", "elk", 2))
    assert rb.certify(table.dx, table.ai, metrics="f1").claim("f1", of="cat").n == 52


def test_one_class_has_no_balanced_accuracy():
    with pytest.raises(ValueError, match="every row's class is 'cat'"):
        rb.certify(["cat"] * 50, ["cat"] * 50, metrics="balanced_accuracy")
