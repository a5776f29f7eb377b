"""Columns are handled many at a time, with the results of handling each alone."""

import io
import json
import zipfile
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskbound._base import frames
from riskbound._base.inputs import in_microseconds
from riskbound.certificate import hashing
from riskbound.certificate.hashing import hash_values
from riskbound.models.columns import TableEncoder, encoders_in
from riskbound.storage.model_file import dump_model, load_model
from riskbound.tables.datasets import shift

SAMPLES = Path(__file__).parents[1] / "samples"


def mixed(n_rows=40, copies=1):
    random, columns = np.random.default_rng(0), {}
    for at in range(copies):
        has_gap = random.random(n_rows) < 0.3
        columns |= {
            f"size {at}": random.normal(size=n_rows),
            f"home {at}": random.choice(["rent", "own"], n_rows),
            f"dose {at}": np.where(has_gap, np.nan, random.normal(size=n_rows)),
            f"place {at}": random.permutation(n_rows),
            f"blank {at}": np.full(n_rows, np.nan),
            f"visits {at}": pd.array(np.where(has_gap, None, random.poisson(3, n_rows)), "Int64"),
            f"seen {at}": pd.to_datetime(random.integers(0, 999, n_rows), unit="D"),
            f"same {at}": np.ones(n_rows, bool),
        }
    return pd.DataFrame(columns)


@pytest.mark.parametrize("cells", [1, 120, 250_000])
def test_any_batch_gives_what_each_column_gives_alone(monkeypatch, cells):
    rows = mixed(copies=2)
    alone = {name: TableEncoder().fit(rows[[name]]) for name in rows}
    used = {name: each for name, each in alone.items() if not each.left_out_}
    expected = np.hstack([each.transform(rows[[name]]) for name, each in used.items()])
    monkeypatch.setattr(frames, "_CELLS_AT_ONCE", cells)
    encoder = TableEncoder().fit(rows)
    assert np.array_equal(encoder.transform(rows.iloc[:, ::-1]), expected)
    assert [*encoder.left_out_.values()] == ["a row number", "empty", "constant"] * 2
    assert hash_values(rows) == hash_values({name: rows[name] for name in rows})


def test_a_saved_encoder_has_no_more_parts_for_more_columns():
    def parts(rows):
        encoder = TableEncoder(one_hot=False).fit(rows)
        loaded = load_model(dump := dump_model(encoder))
        assert np.array_equal(loaded.transform(rows), encoder.transform(rows))
        assert loaded.left_out_ == encoder.left_out_
        archive = zipfile.ZipFile(io.BytesIO(dump))
        return len(archive.namelist()), archive.read("schema.json").count(b"__loader__")

    assert parts(mixed()) == parts(mixed(copies=10))


def test_stored_encoders_encode_as_they_did():
    folder = SAMPLES / "encoder-2"
    encoders = load_model((folder / "encoders.skops").read_bytes())
    new, stored = pd.read_csv(folder / "new.csv"), (folder / "encoded.json").read_bytes()
    for encoder, encoded in zip(encoders, json.loads(stored), strict=True):
        np.testing.assert_allclose(encoder.transform(new), encoded, atol=1e-12)
        assert encoder.left_out_ == {"id": "an id"}


def test_an_encoder_in_the_first_layout_can_be_saved_again():
    plans = [
        {"kind": "codes", "levels": ["own", "rent"], "outputs": [""], "position": 0},
        {"kind": "number", "fill": 3.0, "outputs": ["", "missing"], "position": 1},
    ]
    plans[0] |= {"centre": np.array([0.5]), "spread": np.array([0.5])}
    plans[1] |= {"centre": np.array([1.0, 0]), "spread": np.array([2.0, 1])}
    old = TableEncoder.__new__(TableEncoder)
    state = {"scale": True, "one_hot": False, "n_features_in_": 2, "left_out_": {}}
    old.__setstate__(state | {"plans_": plans})
    for encoder in encoders_in([old, load_model(dump_model(old))]):
        encoded = encoder.transform([["rent", 5], ["own", None]])
        assert encoded.tolist() == [[1, 2, 0], [-1, 1, 1]]


@pytest.mark.parametrize("n_rows", [1, 12, 50])
def test_the_screen_for_shifted_columns_hides_no_finding(monkeypatch, n_rows):
    random = np.random.default_rng(0)
    profile = shift.profile_of(random.normal(size=(100, 600)) + np.tile([0, 9], 300))
    new = random.normal(size=(n_rows, 600)) + np.tile([0, 9], 300)
    new *= random.choice([1, 1, 1e-3, 0.02, 5, 1e3], 600)
    new[random.random(new.shape) < random.choice([0, 0, 0.1], 600)] = -999
    new[random.random(new.shape) < random.choice([0, 0, 0.2], 600)] = np.nan
    found = [*shift._findings(new, profile)]
    monkeypatch.setattr(shift, "_may_differ", lambda *_: np.ones(600, bool))
    assert found == [*shift._findings(new, profile)]
    assert 100 < len(found) < 500


@pytest.mark.parametrize(
    ("unit", "odd"),
    [
        *product(["D", "s", "ms", "us", "ns"], ["NaT", "1969-12-31T23:59:59.5"]),
        *product(["D", "s", "ms", "us"], ["0001-01-01", "0000-12-31", "10000"]),  # too far for ns
    ],
)
def test_dates_are_hashed_as_python_spells_them(unit, odd):
    dates = np.array(["2020-02-29T13:04:05", "1960-01-01", odd], "M8[us]").astype(f"M8[{unit}]")
    spelt = json.dumps(in_microseconds(dates).tolist(), default=str)
    assert hashing._column_bytes(dates) == spelt.encode()


def test_a_repeated_index_makes_a_copy_only_of_an_equal_row():
    rows = pd.DataFrame({"place": range(20), "size": np.arange(20.0) ** 3})
    drawn, relabelled = rows.iloc[[*range(20), *[0] * 30]], rows.set_axis([0, 1] * 10)
    for each in (drawn, relabelled, pd.concat([relabelled, relabelled[:3]])):
        encoder = TableEncoder(scale=False).fit(each)
        assert encoder.left_out_ == {"place": "a row number"}
        assert encoder.transform(pd.DataFrame({"size": [np.nan]})).item() == rows["size"].median()
