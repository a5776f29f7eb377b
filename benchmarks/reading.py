"""CPU time to read and check files, beside pandas: python -m benchmarks.reading [WORD ...].

With words, only the cases whose names hold one are run.
"""

import json
import subprocess
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd

import riskbound as rb
from benchmarks.timing import (
    cpu_seconds,
)
from riskbound.tables import read_table, training_data

N_ROWS, N_RUNS = 200_000, 3
WORDS = np.array([f"{a}{b}{c}" for a in "bdklmnprst" for b in "aeiou" for c in ("n", "rt", "ck")])


def numbers(n_rows, n_columns, decimals=5):
    values = np.random.default_rng(0).normal(size=(n_rows, n_columns)).round(decimals)
    return pd.DataFrame(values).add_prefix("x")


def mixed(n_rows=N_ROWS):
    """Six measurements, a count, two categories and the classes."""
    rng = np.random.default_rng(1)
    return numbers(n_rows, 6).assign(
        count=rng.poisson(30, n_rows),
        town=rng.choice(WORDS, n_rows),
        band=rng.choice(["low", "middle", "very high"], n_rows),
        y=rng.choice(["no", "yes"], n_rows),
    )


def dated(pattern):
    seconds = np.random.default_rng(2).integers(1_500_000_000, 1_700_000_000, N_ROWS)
    return mixed().assign(x0=pd.to_datetime(seconds, unit="s").strftime(pattern))


def sentences(n_rows, n_words):
    rng = np.random.default_rng(3)
    starts, endings = rng.choice(WORDS, (n_rows, 8)), rng.choice(WORDS, (100, n_words - 8))
    endings = [", ".join(ending) for ending in endings]
    return [f"{' '.join(start)} {endings[at % 100]}." for at, start in enumerate(starts.tolist())]


def gappy():
    frame = mixed()
    is_gap = np.random.default_rng(4).random(frame.shape) < 0.5
    is_gap[:, -1] = False
    return frame.mask(is_gap)


def wide(values=lambda frame: frame):
    return values(numbers(200, 19_999)).copy().assign(y=[0, 1] * 100)


def priced():
    frame = mixed()
    return frame.assign(
        x0=(frame.x0.abs() * 5000).map("${:,.2f}".format), x1=frame.x1.map("{:.1%}".format)
    )


def as_csv(make, reading=(), **writing):
    def write(path):
        make().to_csv(path, index=False, **writing)

    shared = {key: writing[key] for key in writing.keys() & {"sep", "decimal", "compression"}}
    return write, partial(pd.read_csv, **shared, **dict(reading))


def as_dates(pattern):
    return as_csv(partial(dated, pattern), {"parse_dates": ["x0"], "date_format": pattern})


CASES = {
    "plain": as_csv(mixed),
    "quoted": as_csv(mixed, quoting=1),
    "semicolons": as_csv(mixed, sep=";"),
    "Parquet": (lambda path: mixed().to_parquet(path), pd.read_parquet),
    "JSON Lines": (
        lambda path: mixed().to_json(path, orient="records", lines=True),
        partial(pd.read_json, lines=True),
    ),
    "ISO date-times": as_dates("%Y-%m-%d %H:%M:%S"),
    "US date-times": as_dates("%m/%d/%Y %I:%M:%S %p"),
    "wide, 200 x 20,000": as_csv(wide),
    "wide, three decimals": as_csv(partial(wide, lambda frame: (frame + 8).round(3))),
    "decimal commas": as_csv(mixed, sep=";", decimal=","),
    "half the cells missing": as_csv(gappy, na_rep="NA"),
    "prices and percentages": as_csv(priced),
    "sentences, 50,000 rows": as_csv(lambda: mixed(50_000).assign(x0=sentences(50_000, 60))),
    "gzip": as_csv(mixed, compression="gzip"),
    "Excel, 10,000 rows": (
        lambda path: (
            mixed(10_000).to_excel(path.with_suffix(".xlsx"), index=False)
            or path.with_suffix(".xlsx").replace(path)
        ),
        partial(pd.read_excel, engine="calamine"),
    ),
}


def seconds(work, n_runs=N_RUNS):
    """Return the least of a few runs, which leaves out imports."""
    return min(cpu_seconds(work) for _ in range(n_runs))


def typed(path):
    return training_data(read_table(path), target="y")


def outputs(n_rows):
    rng = np.random.default_rng(5)
    truth = rng.integers(2, size=n_rows)
    return pd.DataFrame(
        {"id": range(n_rows), "y": truth, "said": truth ^ (rng.random(n_rows) < 0.1)}
    )


def certify(path):
    return rb.certify_table(path, truth="y", prediction="said")


def by_pandas(path, columns):
    if str(path).endswith(".parquet"):
        return pd.read_parquet(path, columns=columns)
    return pd.read_csv(path, usecols=columns)


def certify_by_pandas(path):
    frame = by_pandas(path, ["y", "said"])
    return rb.certify(frame["y"], frame["said"])


def with_text(frame):
    return frame.assign(note=sentences(len(frame), 380))


def with_numbers(frame):
    return frame.join(numbers(len(frame), 100).add_prefix("unused_"))


def with_levels(frame):
    rng = np.random.default_rng(6)
    counts = {f"count_{at}": rng.poisson(30, len(frame)) for at in range(50)}
    words = {f"word_{at}": rng.choice(WORDS[:12], len(frame)) for at in range(50)}
    return frame.join(pd.DataFrame(counts | words))


def new_rows():
    return mixed(50_000).drop(columns=["town", "y"])


@cache
def run_in(folder):
    if not (folder / "run").exists():
        mixed(1000).drop(columns="town").to_csv(path := folder / "training.csv", index=False)
        rb.select(path, target="y", models="linear").save(folder / "run")
    return rb.load(folder / "run")


def predict(path):
    return run_in(Path(path).parent).predict(path)


def predict_by_pandas(path):
    run = run_in(Path(path).parent)
    return run.predict(by_pandas(path, [entry["name"] for entry in run.schema["features"]]))


def peak_megabytes(function, path):
    """Return the most memory that a new process holds. Linux only."""
    program = (
        f"from benchmarks.reading import *; {function.__name__}({json.dumps(str(path))});"
        "print(Path('/proc/self/status').read_text().split('VmHWM:')[1].split()[0])"
    )
    return int(subprocess.check_output([sys.executable, "-c", program])) / 1000


JOBS = {
    "certify, 50,000 rows": lambda: outputs(50_000),
    "certify, and 2 kB of unused text": lambda: with_text(outputs(50_000)),
    "certify, and 100 unused numbers": lambda: with_numbers(outputs(50_000)),
    "certify, and the text named prompt": lambda: with_text(outputs(50_000)).rename(
        columns={"note": "prompt"}
    ),
    "certify, and 100 unused counts and words": lambda: with_levels(outputs(50_000)),
    "certify from Parquet, 50,000 rows": lambda: outputs(50_000),
    "certify from Parquet, and the text": lambda: with_text(outputs(50_000)),
    "certify from Parquet, and the numbers": lambda: with_numbers(outputs(50_000)),
    "certify, 10 million rows": lambda: outputs(10_000_000),
    "predict, 50,000 rows": new_rows,
    "predict, and 2 kB of unused text": lambda: with_text(new_rows()),
    "predict, and 100 unused numbers": lambda: with_numbers(new_rows()),
    "predict from Parquet, 50,000 rows": new_rows,
    "predict from Parquet, and the text": lambda: with_text(new_rows()),
    "predict from Parquet, and the numbers": lambda: with_numbers(new_rows()),
}


def show(name, ours, theirs, *more):
    cells = [name, f"{ours:.2f}", f"{theirs:.2f}", f"{ours / theirs:.1f}", *more]
    print(f"| {' | '.join(cells)} |", flush=True)


def main(*words):
    def chosen(cases):
        return [name for name in cases if not words or any(word in name for word in words)]

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        print("| File | riskbound, s | pandas, s | Ratio |\n|---|---|---|---|")
        for name in chosen(CASES):
            write, parse = CASES[name]
            write(path)
            show(name, seconds(partial(typed, path)), seconds(partial(parse, path)))
        print("\n| Job | From the file, s | pandas, then arrays, s | Ratio | Peak, MB |")
        print("|---" * 5 + "|")
        for name in chosen(JOBS):
            file = path.with_suffix(".parquet" if "Parquet" in name else ".csv")
            getattr(JOBS[name](), f"to_{file.suffix[1:]}")(file, index=False)
            ways = (
                (predict, predict_by_pandas) if "predict" in name else (certify, certify_by_pandas)
            )
            times = [seconds(partial(way, file), 2) for way in ways]
            peaks = " against ".join(f"{peak_megabytes(way, file):,.0f}" for way in ways)
            show(name, *times, peaks)


if __name__ == "__main__":
    main(*sys.argv[1:])
