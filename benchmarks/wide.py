"""`select`, `predict` and `verify` on wide tables, and on ten times more of each dimension.

    python -m benchmarks.wide ratios [--against OTHER_CHECKOUT]
    python -m benchmarks.wide growth

`ratios` times whole processes on 200 rows of 20,000 columns. `growth` times commands inside this
process, so without imports. All times are CPU seconds, on one thread.
"""

import argparse
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.timing import (
    HERE,
    PROGRAM,
    process_seconds,
    run_command,
    timed,
)

LINEAR = ("--target", "y", "--models", "linear", "--jobs", "1")
# The three candidates of `--models linear`, on as many rows and folds.
GRID_SEARCH = """
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

X = pd.read_csv("wide.csv")
y = X.pop("y")
X, X_test, y, y_test = train_test_split({rows}, y, test_size=0.3, random_state=0)
model = Pipeline([("scale", StandardScaler()), ("model", LogisticRegression(max_iter=200))])
grid = {{"model__C": [0.03, 0.3, 10]}}
if "alpha" in model[-1].get_params():
    grid = {{"model__alpha": [1 / C for C in grid["model__C"]]}}
GridSearchCV(model, grid, cv=4).fit(X, y).score(X_test, y_test)
"""


def numbers(n_rows, n_columns=10):
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, n_columns)).round(4)
    y = X[:, :5].sum(axis=1) + random.normal(size=n_rows) > 0
    return pd.concat([pd.DataFrame(X).add_prefix("x"), pd.Series(1 * y, name="y")], axis=1)


def drawn(n_values, size, prefix="k"):
    """Draw among words that do not look like numbered ids."""
    letters = str.maketrans("0123456789", "abcdefghij")
    words = np.array([prefix + str(at).translate(letters) for at in range(n_values)])
    return words[np.random.default_rng(1).integers(n_values, size=size)]


def categories(n_columns):
    return pd.DataFrame(drawn(3, (200, n_columns))).add_prefix("x").assign(y=numbers(200).y)


def classes(n_classes):
    rows, y = numbers(5_000).drop(columns="y"), drawn(n_classes, 5_000)
    centres = np.random.default_rng(2).normal(size=(n_classes, 10))[pd.factorize(y)[0]]
    return (rows + 2 * centres).round(4).assign(y=y)


def texts(n_rows):
    return numbers(n_rows).assign(note=[*map(" ".join, drawn(n_rows // 4, (n_rows, 20)))])


def dated(n_rows):
    seconds = np.sort(np.random.default_rng(1).integers(10**9, 17 * 10**8, n_rows))
    return numbers(n_rows).assign(at=pd.to_datetime(seconds, unit="s"))


# What grows, its smaller size, the table of a size, and further options.
SHAPES = [
    ("rows", 30_000, numbers, ()),
    ("rows, with `--time`", 20_000, dated, ("--time", "at")),
    ("rows, with free text", 3_000, texts, ()),
    ("numeric columns of 200 rows", 2_000, lambda n: numbers(200, n), ()),
    ("categorical columns of 200 rows", 200, categories, ()),
    ("classes in 5,000 rows", 50, classes, ()),
    ("levels in 60,000 rows", 1_500, lambda n: numbers(60_000).assign(c=drawn(n, 60_000)), ()),
    (
        "groups of 5 rows",
        4_000,
        lambda n: numbers(5 * n).assign(g=drawn(n, 5 * n)),
        ("--group", "g"),
    ),
]


def ratios(other):
    numbers(200, 20_000).to_csv("wide.csv", index=False)
    numbers(200).to_csv("narrow.csv", index=False)
    print("| Job | CPU seconds |\n|---|---:|")

    def show(job, checkout, *arguments):
        seconds = process_seconds(*arguments, checkout=checkout)
        print(f"| {job} | {seconds:.1f} |", flush=True)
        return seconds

    def commands(checkout, name):
        found = {}
        for table in ("wide", "narrow"):
            run, file = f"{name}-{table}", f"{table}.csv"
            for job in (("select", file, *LINEAR, "--out", run), ("predict", run, file)):
                found[job[0], table] = show(f"{name}: {job[0]}, {table}", checkout, *PROGRAM, *job)
        return found

    on_frame = show("`GridSearchCV` on the frame", HERE, "-c", GRID_SEARCH.format(rows="X"))
    on_array = show("the same on an array", HERE, "-c", GRID_SEARCH.format(rows="X.to_numpy()"))
    ours = commands(HERE, "this")
    for job in (("verify",), ("verify", "--data", "wide.csv"), ("report", "--out", "page.html")):
        show(f"this: {' '.join(job[:2])}", HERE, *PROGRAM, job[0], "this-wide", *job[1:])
    default = ("select", "wide.csv", "--target", "y", "--out", "default")
    show("this: select, default models", HERE, *PROGRAM, *default)
    theirs = other and commands(other, "other")
    select = ours["select", "wide"]
    print(f"\nselect / GridSearchCV: {select / on_frame:.2f}; on an array: {select / on_array:.2f}")
    for job in ("select", "predict") if theirs else ():
        whole = ours[job, "wide"] / theirs[job, "wide"]
        mine, others = (each[job, "wide"] - each[job, "narrow"] for each in (ours, theirs))
        print(f"{job}, this / other: {whole:.3f}; beyond the narrow table's: {mine / others:.3f}")


def command_seconds(*arguments):
    (status, printed), seconds = timed(run_command, *arguments)
    if status:
        raise RuntimeError(printed)
    return seconds


def three_commands(rows, options):
    rows.to_csv("rows.csv", index=False)
    return [
        command_seconds("select", "rows.csv", *LINEAR, *options, "--out", "run", "--overwrite"),
        command_seconds("predict", "run", "rows.csv", "--out", "new.csv", "--overwrite"),
        command_seconds("verify", "run", "--data", "rows.csv"),
    ]


def growth():
    three_commands(numbers(200), ())  # imports
    print("| Ten times the | From | `select` | `predict` | `verify --data` |")
    print("|---|---:|---:|---:|---:|")
    for name, size, make, options in SHAPES:
        small, large = (three_commands(make(n), options) for n in (size, 10 * size))
        cells = (f"{a:.2f} to {b:.2f} ({b / a:.1f}x)" for a, b in zip(small, large, strict=True))
        print(f"| {name} | {size:,} | {' | '.join(cells)} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["ratios", "growth"])
    parser.add_argument("--against", type=lambda path: Path(path).resolve())
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch), threadpool_limits(1):
        ratios(arguments.against) if arguments.part == "ratios" else growth()


if __name__ == "__main__":
    main()
