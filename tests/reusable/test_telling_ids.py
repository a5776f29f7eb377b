import numpy as np
import pandas as pd
import pytest

from riskbound import ReusableHoldout
from riskbound.reusable.telling_ids import refuse_telling_ids

RNG = np.random.default_rng(0)
AT, SHUFFLED = np.arange(400), RNG.permutation(400)
SORTED, RANDOM = np.repeat(["cat", "dog"], 200), RNG.choice(["cat", "dog"], 400)


def test_the_command_refuses_and_leaves_no_ledger(cli, tmp_path):
    rows = pd.DataFrame({"id": AT, "label": SORTED}).iloc[SHUFFLED]
    rows.to_csv(tmp_path / "labels.csv", index=False)
    result = cli("holdout", "create", tmp_path / "ledger.db", tmp_path / "labels.csv")
    assert result.status == 2
    assert "The ids give the labels away" in result.err
    assert not (tmp_path / "ledger.db").exists()


@pytest.mark.parametrize(
    ("truth", "options"),
    [
        (SORTED, {}),
        (AT >= 385, {"ids": AT}),
        (AT // 4, {"ids": AT.astype(float)}),
        (AT % 3, {"ids": AT}),
        (AT + RNG.normal(0, 30, 400), {"ids": AT, "cap": 50}),
        (SORTED, {"ids": [f"img{i}.png" for i in AT]}),
        (SORTED, {"ids": AT, "groups": AT // 4}),
        (RANDOM, {"ids": [f"{label}/{i}" for i, label in enumerate(RANDOM)]}),
        (RANDOM, {"ids": [f"{i}_{label}.jpg" for i, label in enumerate(RANDOM)]}),
    ],
)
def test_labels_that_can_be_worked_out_are_refused(truth, options, tmp_path):
    with pytest.raises(ValueError, match="labels away"):
        ReusableHoldout.create(tmp_path / "ledger.db", truth, **options)


@pytest.mark.parametrize(
    ("truth", "options"),
    [
        (SORTED, {"ids": [f"r{i}" for i in SHUFFLED]}),  # only its owner sees the file's order
        (np.repeat(RANDOM[:100], 4), {"ids": AT, "groups": AT // 4}),
        (np.isin(AT, [7, 8]), {"ids": AT}),
        (AT, {"ids": AT[SHUFFLED], "cap": 50}),
        (np.zeros(400, int), {"ids": AT}),
    ],
)
def test_ids_that_say_nothing_are_taken(truth, options, tmp_path):
    assert ReusableHoldout.create(tmp_path / "a.db", truth, **options).settings["n_rows"] == 400


@pytest.mark.parametrize("form", ["{at}{label}", "img_{at}_{label}.jpg", "{at}_{label}_2024.png"])
def test_a_label_late_in_the_id_is_refused(form):
    labels, others = np.random.default_rng(0).integers(0, 2, (2, 300))
    ids = [form.format(at=at + 1, label=label) for at, label in enumerate(labels)]
    refuse_telling_ids(others, ids, None, is_regression=False)
    with pytest.raises(ValueError, match="give the labels away"):
        refuse_telling_ids(labels, ids, None, is_regression=False)
