"""However a table is saved, it gives what its clean twin gives."""

import bz2
import csv
import datetime
import gzip
import io
import json
import lzma

import numpy as np
import openpyxl
import pandas as pd
import pytest

from riskbound.tables import read_table, training_data
from tests.archives import zipped

NAMES = ["city", "income", "change", "seen", "outcome"]
ROWS = [
    ["Zürich", 1234.5, -0.25, datetime.date(2024, 3, 14), "yes"],
    ["São Paulo", 980.25, 1.5, datetime.date(2023, 1, 2), "no"],
    ["Paris, TX", 1200300.75, None, datetime.date(2024, 12, 25), "no"],
    ["L'Aquila", 56.0, 0.125, datetime.date(2022, 7, 4), "yes"],
    ["Zürich", 7100.1, -3.0, datetime.date(2023, 11, 30), "yes"],
    ["São Paulo", 12.0, 2.75, datetime.date(2022, 2, 1), "no"],
]


def text(separator=",", *, number=str, date=str, word=str, missing="", **dialect):
    def cell(value):
        writers = {float: number, datetime.date: date, str: word}
        return missing if value is None else writers[type(value)](value)

    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator="\n", **dialect)
    writer.writerows(map(cell, row) for row in [NAMES, *ROWS])
    return buffer.getvalue()


def continental(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def workbook(*above):
    book = openpyxl.Workbook()
    sheet = book.create_sheet("Δεδομένα")
    for row in [*above, NAMES, *ROWS]:
        sheet.append(row)
    sheet["L40"].number_format = "0.00"  # the sheet now declares more cells than it fills
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def arff():
    head = (
        "% a comment\n@RELATION visits\n@attribute city string\n@attribute income numeric\n"
        "@attribute change real\n@attribute seen string\n@attribute outcome {yes, no}\n@data\n"
    )
    body = text(missing="?")
    return head + body.split("\n", 1)[1].replace("São Paulo", "'São Paulo'").replace(
        "L'Aquila", '"L\'Aquila"'
    )


CLEAN = text()
HEADER, *LINES = CLEAN.splitlines(keepends=True)
RECORDS = [dict(zip(NAMES, row, strict=True)) for row in ROWS]
TWINS = {
    "semicolons": lambda: text(";"),
    "tabs": lambda: text("\t"),
    "pipes": lambda: text("|"),
    "spaces": lambda: text(" ", missing="NA"),
    "declared separator": lambda: "sep=;\n" + text(";"),
    "all quoted": lambda: text(quoting=csv.QUOTE_ALL),
    "decimal commas": lambda: text(";", number=lambda x: str(x).replace(".", ",")),
    "quoted decimal commas": lambda: text(number=lambda x: str(x).replace(".", ",")),
    "thousands": lambda: text(number=lambda x: f"{x:,}"),
    "continental thousands": lambda: text(";", number=continental),
    "thin thousands": lambda: text(";", number=lambda x: continental(x).replace(".", "\u202f")),
    "currency": lambda: text(number=lambda x: f"${x}" if x > 0 else f"(${-x})"),
    "typographic minus": lambda: text(number=lambda x: str(x).replace("-", "\N{MINUS SIGN}")),
    "exponents": lambda: text(number=lambda x: f"{x:.9E}"),
    "day first": lambda: text(date=lambda day: day.strftime("%d/%m/%Y")),
    "month first": lambda: text(date=lambda day: f"{day.month}/{day.day}/{day.year}"),
    "dotted dates": lambda: text(date=lambda day: day.strftime("%d.%m.%y")),
    "month names": lambda: text(date=lambda day: day.strftime("%b %d, %Y")),
    "midnight": lambda: text(date=lambda day: f"{day}T00:00:00Z"),
    **{
        f"missing {m}": lambda m=m: text(missing=m) for m in ("NA", "?", "#N/A", "null", "-", "nan")
    },
    "capitals": lambda: text(word=str.upper),
    "stray spaces": lambda: text(word=lambda word: f" {word}\xa0", number=lambda x: f" {x} "),
    "decomposed accents": lambda: CLEAN.replace("ü", "u\N{COMBINING DIAERESIS}"),
    "byte-order mark": lambda: text(quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf-16": lambda: text("\t").encode("utf-16"),
    "windows": lambda: CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old mac line ends": lambda: CLEAN.replace("\n", "\r"),
    "no final newline": lambda: CLEAN.rstrip(),
    "title": lambda: "Visits, by city\nExported 2024-05-01\n\n" + CLEAN,
    "padded title": lambda: "Visits,,,,\n,,,,\n" + CLEAN,
    "comments": lambda: "# made by hand\n" + CLEAN + "# the end\n",
    "empty rows": lambda: HEADER + "\n".join(LINES) + ",,,,\n,,,,\n",
    "empty columns": lambda: "".join(f",{line[:-1]},,\n" for line in [HEADER, *LINES]),
    "header ends in a comma": lambda: HEADER[:-1] + ",\n" + "".join(LINES),
    "no units": lambda: HEADER + ",-,-,,\n" + "".join(LINES),
    "two tables": lambda: "".join(["North\n", HEADER, *LINES[:3], "\nSouth\n", HEADER, *LINES[3:]]),
    "totals": lambda: CLEAN + "Total,1209683.6,1.125,,\n",
    "gzip": lambda: gzip.compress(CLEAN.encode()),
    "bzip2": lambda: bz2.compress(CLEAN.encode()),
    "xz": lambda: lzma.compress(CLEAN.encode()),
    "zip": lambda: zipped({"data.csv": CLEAN, "__MACOSX/._data.csv": "x"}),
    "excel": workbook,
    "excel with a title": lambda: workbook(["Visits"], []),
    "parquet": lambda: pd.DataFrame(RECORDS).to_parquet(),
    "json lines": lambda: "\n".join(json.dumps(record, default=str) for record in RECORDS),
    "json list": lambda: json.dumps(RECORDS, default=str, indent=1),
    "arff": arff,
}


def test_the_clean_file_gives_the_values_written(read):
    data = training_data(read(CLEAN), target="outcome")
    city, income, change, seen, outcome = zip(*ROWS, strict=True)
    assert data.X["city"].tolist() == [name.lower() for name in city]
    assert data.X["income"].tolist() == list(income)
    np.testing.assert_array_equal(data.X["change"], np.array(change, float))
    assert data.X["seen"].dt.date.tolist() == list(seen)
    assert data.y.tolist() == list(outcome)
    assert data.assumptions == []


@pytest.mark.parametrize("kind", TWINS)
def test_a_twin_gives_the_same_data(read, kind):
    clean = training_data(read(CLEAN), target="outcome")
    twin = training_data(read(TWINS[kind]()), target="outcome")
    pd.testing.assert_frame_equal(twin.X.rename(columns=str.lower), clean.X, check_exact=True)
    assert [label.lower() for label in twin.y] == clean.y.tolist()
    assert (twin.sha256, twin.assumptions) == (clean.sha256, [])


def test_the_hash_changes_with_a_value(read):
    contents = [CLEAN, CLEAN.replace("56.0", "56.1"), CLEAN.replace("04,yes", "04,no")]
    assert len({training_data(read(each), target="outcome").sha256 for each in contents}) == 3


def test_without_a_header_columns_go_by_number(read):
    twin = training_data(read("".join(LINES), header=False), target="5")
    assert twin.sha256 == training_data(read(CLEAN), target="outcome").sha256


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(CLEAN.encode()))))
    assert read_table("-").numbers("income").tolist() == [row[1] for row in ROWS]


def test_what_was_skipped_or_assumed_is_noted(read):
    notes = " ".join(read(TWINS["two tables"]().encode("cp1252")).notes)
    for fact in ("Windows-1252", "'North'", "1 empty row", "'South'", "the header again"):
        assert fact in notes
    assert read(CLEAN).notes == read("a,b\n1,2\n").notes == []


def test_spaces_separate_numbers_but_not_a_number_from_its_unit(read):
    assert read("a   b\n1   2.5\n3   4.5\n").numbers("b").tolist() == [2.5, 4.5]
    assert read("body mass\n3 kg\n4 kg\n").numbers("body mass").tolist() == [3, 4]
    assert read("net income\n1 200\n2 300\n").numbers("net income").tolist() == [1200, 2300]
