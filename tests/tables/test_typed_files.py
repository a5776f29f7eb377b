"""Parquet's and Stata's types, and the formats that are named and not read."""

import datetime
import gzip
import io
import pickle
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

from riskbound.tables import as_table, read_new_rows, training_data
from riskbound.tables.datasets.features import read_features

DAY = datetime.datetime(2024, 2, 1, 13, 30)


def parquet(**columns):
    file = io.BytesIO()
    pyarrow.parquet.write_table(pa.table(columns), file)
    return file.getvalue()


def features(table):
    return read_features(table, table.columns)[0]


@pytest.mark.parametrize(
    ("value", "kind", "meant"),
    [
        (datetime.timedelta(hours=2), pa.duration("s"), 7200),
        (datetime.timedelta(days=-1, milliseconds=500), pa.duration("ns"), -86399.5),
        (Decimal("1.234"), pa.decimal128(9, 3), 1.234),
        (np.float16(1.125), pa.float16(), 1.125),
        (3, pa.uint8(), 3),
        (True, pa.bool_(), 1),
        (DAY.date(), pa.date32(), pd.Timestamp("2024-02-01")),
        (DAY, pa.timestamp("ns", "Asia/Tokyo"), DAY),
        (DAY.time(), pa.time32("s"), 13.5),
        (48_600 * 10**9 + 1, pa.time64("ns"), pytest.approx(13.5)),
        ("né".encode(), pa.binary(), "né"),
        ("a", pa.large_string(), "a"),
        ("12", pa.dictionary(pa.int8(), pa.string()), "12"),
        (uuid.UUID(int=10).bytes, pa.uuid(), str(uuid.UUID(int=10))),
        ([1, 2], pa.list_(pa.int8()), "[1, 2]"),
        ({"a": {"b": 2.5}}, None, 2.5),
    ],
    ids=str,
)
def test_each_parquet_type(read, value, kind, meant):
    first, second = features(read(parquet(x=pa.array([value, None], kind)))).iloc[:, 0]
    assert first == meant
    assert pd.isna(second)


def test_durations_are_seconds_in_a_frame_its_parquet_file_and_its_csv_file(read):
    frame = pd.DataFrame({"stay": pd.to_timedelta([7200, 93600.5, -30, None], "s"), "x": 1})
    by_python = 'stay,x\n2:00:00,1\n"1 day, 2:00:00.500000",1\n"-1 day, 23:59:30",1\n,1'
    for content in (frame.to_parquet(), frame.to_csv(index=False), by_python):
        pd.testing.assert_frame_equal(features(read(content)), features(as_table(frame)))


def test_an_earlier_run_reads_new_rows_by_the_rules_of_its_day(read, tmp_path):
    stays = [datetime.timedelta(hours=2)] * 20
    table = read(parquet(stay=stays, site=[b"a", b"b"] * 10, y=[0, 1] * 10), edition=1)
    earlier = training_data(table, target="y")
    del earlier.schema["edition"]
    assert earlier.X.iloc[0].tolist() == [2, "b'a'"]
    pd.testing.assert_frame_equal(read_new_rows(tmp_path / "data.csv", earlier.schema).X, earlier.X)
    today = training_data(as_table(tmp_path / "data.csv"), target="y")
    assert read_new_rows(tmp_path / "data.csv", today.schema).X.iloc[0].tolist() == [7200, "a"]


def stata(frame, **options):
    file = io.BytesIO()
    frame.to_stata(file, write_index=False, **options)
    return file.getvalue()


@pytest.mark.parametrize("version", [114, 117, 118, 119])
def test_stata_gives_what_its_csv_export_would(read, version):
    frame = pd.DataFrame(
        {
            "dose": np.array([0.1, np.nan, 1.234], np.float32),
            "arm": [1, 2, 3],
            "seen": pd.to_datetime(["2024-02-01", None, "2024-03-01"]),
            "town": ["Köln", "", "Bern"],
        }
    )
    labels = {"arm": {1: "placebo", 2: "drug", 3: "drug"}}
    saved = stata(frame, version=version, value_labels=labels, convert_dates={"seen": "td"})
    exported = "dose,arm,seen,town\n0.1,placebo,01feb2024,Köln\n,drug,,\n1.234,drug,01mar2024,Bern"
    pd.testing.assert_frame_equal(features(read(gzip.compress(saved))), features(read(exported)))
    for length in (20, len(saved) // 2):
        with pytest.raises(ValueError, match="cannot be read as a Stata file"):
            read(saved[:length])


def test_a_labelled_stand_in_among_stata_numbers_is_asked_about(read):
    frame = pd.DataFrame({"age": [*range(20, 60), 999]})
    saved = stata(frame, value_labels={"age": {999: "refused"}})
    with pytest.raises(ValueError, match="'refused' is not a number"):
        features(read(saved))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (b"$FL2@(#) IBM SPSS STATISTICS" + bytes(200), "an SPSS file"),
        (b"$FL3@(#) IBM SPSS STATISTICS" + bytes(200), "an SPSS file"),
        (bytes(12) + b"\xc2\xea\x81\x60" + bytes(200), "a SAS file"),
        (gzip.compress(b"X\n\0\0\0\3" + bytes(200)), "an R data file"),
        (b"ARROW1\0\0" + bytes(200), "an Arrow or Feather file"),
        (pickle.dumps([1]), "a pickle"),
    ],
    ids=range(6),
)
def test_another_format_is_named(read, content, kind):
    with pytest.raises(ValueError, match=f"is {kind}, which riskbound does not read"):
        read(content)
