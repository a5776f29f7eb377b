"""What is typed is not dropped, and what is printed reads the same way everywhere."""

import json

import pandas as pd
import pytest

import riskbound as rb

SCORES = pd.DataFrame({"old": [1] * 150 + [0] * 50, "new": [1] * 170 + [0] * 30})


@pytest.mark.parametrize("names", [("old", "new"), ("new", "old")])
def test_a_difference_has_one_direction(names, cli, tmp_path):
    SCORES[list(names)].to_csv(file := tmp_path / "scores.csv", index=False)
    (claim,) = json.loads(cli("compare", file, "--json", "--out", tmp_path / "run").out)["claims"]
    assert (claim["of"], claim["lower"] > 0) == (" - ".join(names), names[0] == "new")
    comparison, page = rb.compare(SCORES[list(names)]), tmp_path / "run/report.html"
    for text in (cli("compare", file).out, page.read_text("utf-8"), str(comparison)):
        assert " - ".join(names) in text
        assert " - ".join(names[::-1]) not in text


@pytest.mark.parametrize(
    "command",
    [
        "certify f.csv --truth a --target b",
        "certify f.csv --positive a --positive=b",
        "certify f.csv --score a --score b",
        "compare f.csv --range 0 1 --range 0 10",
        "select f.csv --target y --models knn --models svm",
        "monitor run f.csv --prediction a --prediction b",
        "holdout create a.db f.csv --item task --id id",
        "plan rows --metric recall --metric precision",
    ],
)
def test_no_flag_is_dropped_for_a_later_one(command, cli):
    result = cli(*command.split())
    assert result.status == 2
    assert "Give it once" in result.err


def test_the_truth_is_no_probability():
    with pytest.raises(ValueError, match="name the same column"):
        rb.certify_table(SCORES, truth="old", probability="old")
