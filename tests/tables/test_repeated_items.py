"""An item counts once, whatever its column is called; and chance ties stop nobody."""

import numpy as np
import pandas as pd
import pytest

import riskbound as rb

COLUMNS = {"truth": "obs", "prediction": "pred"}


def results(n=100, seed=0, accuracy=0.85):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, 2, n)
    return pd.DataFrame({"obs": truth, "pred": truth ^ (rng.random(n) > accuracy)})


def resampled(name):
    """Five shuffled passes over 100 items, as repeated cross-validation writes them."""
    rows = pd.concat([results().assign(**{name: np.arange(100)})] * 5)
    rows["pred"] ^= np.random.default_rng(1).random(500) < 0.05
    return rows.sample(frac=1, random_state=0).reset_index(drop=True)


@pytest.mark.parametrize("name", ["rowIndex", "idx", "subj", "qid", "question", "", "x7"])
def test_an_id_under_any_name(name, cli, tmp_path):
    resampled(name).to_csv(file := tmp_path / "rows.csv", index=False)
    command = ("certify", file, "--truth", "obs", "--prediction", "pred")
    refused = cli(*command)
    assert refused.status == 2
    assert "100 values in 500" in refused.err
    assert "declared to be independent" in cli(*command, "--independent").out
    if name:
        assert "n = 100 groups" in cli(*command, "--group", name).out


@pytest.mark.parametrize("name", ["idx", "question", "x7"])
def test_scores_comparisons_and_holdouts(name, cli, tmp_path):
    rows = resampled(name)
    scores = rows.assign(a=(rows.obs == rows.pred).astype(int), b=rows.obs)[[name, "a", "b"]]
    with pytest.raises(ValueError, match="seem to repeat"):
        rb.certify_table(scores, score="b")
    with pytest.raises(ValueError, match="seem to repeat"):
        rb.compare_table(scores, score=["a", "b"])
    rows.rename_axis("id").to_csv(file := tmp_path / "labels.csv")
    made = cli("holdout", "create", tmp_path / "ledger.db", file, "--truth", "obs")
    assert "seem to repeat" in made.err


@pytest.mark.parametrize("pattern", ["{}", "{} and what follows from it?", None])
def test_an_id_that_most_rows_lack(pattern):
    rows = resampled("x7")
    rows["x7"] = rows["x7"].map(pattern.format if pattern else float)
    with pytest.raises(ValueError, match="100 values in 500"):
        rb.certify_table(pd.concat([results(700, seed=3), rows]), **COLUMNS)


def test_groups_that_are_too_fine():
    rows = resampled("question").assign(attempt=np.arange(500))
    with pytest.raises(ValueError, match="such groups"):
        rb.certify_table(rows, **COLUMNS, groups="attempt")


@pytest.mark.parametrize("length", [150, 200, 500])
def test_a_table_pasted_onto_itself(length):
    with pytest.raises(ValueError, match="runs as from the start"):
        rb.certify_table(pd.concat([results()] * 5, ignore_index=True)[:length], **COLUMNS)


def test_shuffled_copies_of_measurements():
    once = pd.DataFrame({"loss": np.random.default_rng(0).random(100)})
    rows = pd.concat([once] * 3).sample(frac=1, random_state=0).reset_index(drop=True)
    with pytest.raises(ValueError, match="Keep one copy"):
        rb.certify_table(rows, loss="loss", loss_range=(0, 1))


def honest(seed, n):
    rng = np.random.default_rng(seed)
    rows, at = results(n, seed, rng.choice([0.6, 0.9, 1])), np.arange(n)
    chance = 0.6 * rows.pred + 0.4 * rng.random(n)
    fine = 2 * rng.integers(0, n // 8, n) + rows.obs
    rows = rows.assign(
        p=chance.round(2),
        leaf=rng.random(40)[rng.integers(0, 40, n)],
        percent=(100 * chance).astype(int),
        percentile=chance.rank().astype(int) // 5,
        subclass=[f"kind {each} of it" for each in fine],
        question=[f"What is {i if i % 50 else 0}?" for i in at],
        text=[f"said {each} times" for each in rng.zipf(1.5, n)],
    )
    rows = rows.sort_values(["obs", "p"][: seed % 3], kind="stable").reset_index(drop=True)
    return rows.assign(batch=at // 8, fold=at % 5, topic=at % 25, index=at % (n // 4))


@pytest.mark.parametrize("n", [60, 200, 1000])
def test_honest_results_are_not_refused(n):
    for seed in range(9):
        rows = honest(seed, n)
        both = {"probability": "p", "metrics": ["error", "brier"]}
        assert rb.certify_table(rows, **COLUMNS, **both)["error"].n == n
        rows["right"] = (rows.obs == rows.pred).astype(int)
        assert rb.certify_table(rows, score="right")["score"].n == n


def two_tasks(seed=0):
    rng = np.random.default_rng(seed)
    scores = {"A": rng.integers(0, 2, 120), "B": rng.integers(0, 2, 120)}
    return pd.DataFrame({"task": np.repeat(["s", "t"], 60), "id": np.arange(120) % 60, **scores})


def test_a_key_of_two_columns(cli, tmp_path):
    rows, key = two_tasks(), ("--item", "task", "--item", "id")
    expected = rb.compare({"A": rows.A.to_numpy(), "B": rows.B.to_numpy()}).certificate.claims
    rows.to_csv(tmp_path / "wide.csv", index=False)
    for name in "AB":
        own = rows[["task", "id"]].assign(score=rows[name])
        own.sample(frac=1, random_state=ord(name)).to_csv(tmp_path / f"{name}.csv", index=False)
    for files in (["wide.csv"], ["A.csv", "B.csv"]):
        result = cli("compare", *(tmp_path / file for file in files), *key, "--json")
        assert rb.Certificate.from_json(result.out).claims == expected
    apart = rows[["task", "id", "A"]], rows[["task", "id", "B"]][::-1]
    joined = rb.certify_table(*apart, item=["task", "id"], truth="A", prediction="B", by="task")
    assert joined["error"].estimate == (rows.A != rows.B).mean()


def test_a_key_does_not_hide_repeats():
    epochs = pd.concat([two_tasks()[:60].assign(task=epoch) for epoch in range(3)])
    with pytest.raises(ValueError, match="'id' has 60 values"):
        rb.compare_table(epochs.reset_index(drop=True), item=["task", "id"])
    rows = two_tasks().rename(columns={"id": "patient_id"})
    with pytest.raises(ValueError, match="looks like an id"):
        rb.certify_table(rows, item=["task", "patient_id"], score="A")
