"""How each command's time grows, at ten times its usual size along one dimension.

    python -m benchmarks.growth [WORD ...]

Words keep only the cases whose names hold one of them. The data are generated. Times are CPU
seconds on one thread, in one process whose imports are done; start-up is timed by itself.
Exits with 1 if a case grows more than half again as fast as its job.
"""

import argparse
import contextlib
import json
import shlex
import sys
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special
from threadpoolctl import threadpool_limits

import riskbound as rb
from benchmarks.timing import (
    cpu_seconds,
    process_seconds,
    run_command,
)
from riskbound.bounds import gaffke
from riskbound.metrics import METRICS

ALLOWANCE = 1.5  # for sorting, the processor's caches and noise
SHORTEST = 0.02  # seconds; a ratio to a shorter time is mostly noise


class Case(NamedTuple):
    """`prepare(size)` returns the work to time. Ten times the size is `job` times the work."""

    name: str
    dimension: str
    usual: int
    prepare: Callable[[int], Callable[[], object]]
    job: float = 10


@cache
def outputs(rows, classes=2, levels=4):
    """One model's outputs, with a column for each way in which rows may be sampled."""
    rng = np.random.default_rng(0)
    truth, value = rng.integers(classes, size=rows), rng.normal(size=rows)
    said, other = (
        np.where(rng.random(rows) < 0.85, truth, rng.integers(classes, size=rows)) for _ in "ab"
    )
    columns = {"truth": truth, "said": said, "other": other, "loss": rng.beta(1, 9, rows)}
    for name in ("chance", "rival"):
        columns[name] = special.expit(3 * (truth == 1) - 1.5 + rng.normal(size=rows))
    columns |= {"value": value, "guess": value + rng.normal(size=rows) / 3}
    columns |= {"site": rng.permutation(rows) % levels, "patient": rng.permutation(rows) // 5}
    columns |= {"hour": np.arange(rows), "judge": (said == truth) * 1}
    labels = columns["judge"] ^ (rng.random(rows) < 0.05)
    columns["label"] = np.where(rng.permutation(rows) < rows // 20, labels, np.nan)
    return pd.DataFrame(columns).round(6)


@cache
def scores(models, items, is_real=False):
    """A column for each model, on items of which some are harder for all."""
    rng = np.random.default_rng(0)
    lead = rng.normal(0.5, 0.5, models) - rng.normal(size=(items, 1))
    lead += rng.normal(size=(items, models))
    return pd.DataFrame(special.expit(lead).round(6) if is_real else 1 * (lead > 0)).add_prefix("m")


def features(rows, columns):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, columns)).round(4)).add_prefix("x")
    return X.assign(target=1 * (X["x0"] + rng.normal(size=rows) > 0))


def new_path(suffix=""):
    return Path(tempfile.mkdtemp(dir="."), f"data{suffix}")


def saved(frame, columns=None, index_label=None):
    path, kept = new_path(".csv"), frame[columns.split()] if columns else frame
    kept.to_csv(path, index=bool(index_label), index_label=index_label)
    return path


def run(line):
    """Run a command, which must succeed or fail a requirement."""
    status, printed = run_command(*shlex.split(line))
    if status and not (status == 1 and "FAIL" in printed):
        raise RuntimeError(f"{line}: {printed}")


def command(line):
    return partial(run, line)


def on_outputs(line, columns, vary="rows", **sizes):
    """Prepare a command whose `{}` is a table of these columns, and `{sites}` its subgroups."""

    def prepare(size):
        frame = outputs(**sizes, **{vary: size})
        sites = ",".join(map(str, frame["site"].unique()))
        return command(line.format(saved(frame, columns), sites=sites))

    return prepare


def on_arrays(function, *names, **options):
    """Prepare a Python call with these columns."""
    return lambda rows: partial(function, *(outputs(rows)[n].to_numpy() for n in names), **options)


def one_metric(metric):
    def prepare(rows):
        frame, is_number = outputs(rows), metric.task == "regression"
        truth, said = (frame[n] for n in (("value", "guess") if is_number else ("truth", "said")))
        options = {"metrics": metric.name, "by": frame["site"] if metric.compares_levels else None}
        options |= {"cap": 2.0} if metric.name.startswith("capped") else {}
        options |= {} if metric.needs == "predictions" else {"y_score": frame["chance"]}
        return partial(rb.certify, truth, said, **options)

    return prepare


def comparing(models, items, is_real=False, more=""):
    table = saved(scores(models, items, is_real), index_label="id")
    return f"compare {table} --range 0 1 {more}"


def comparing_units(option, models):
    units = np.arange(1000) % (200 if option == "groups" else 10)
    return partial(rb.compare, scores(models, 1000), **{option: units})


def comparing_judged(models):
    judge, rng = scores(models, 2000), np.random.default_rng(0)
    labels = (judge ^ (rng.random(judge.shape) < 0.05)).astype(float)
    labels[rng.permutation(2000) >= 200] = np.nan
    return partial(rb.compare, labels, proxy=judge)


def long_table(items):
    table = scores(10, items).reset_index(names="id").melt("id", None, "model", "score")
    return command(f"compare {saved(table)}")


@cache
def run_of(make, *arguments):
    """Return a run folder that `make(*arguments)` is the command for, and its data."""
    run(f"{(line := make(*arguments))} --out {(folder := new_path())}")
    return folder, line.split()[1]


def certifying(rows, levels=4):
    table = saved(outputs(rows, levels=levels), "truth said site")
    return f"certify {table} --truth truth --prediction said --by site"


def selecting(rows, columns):
    return f"select {saved(features(rows, columns))} --target target --models linear --jobs 1"


def predicting(rows, columns):
    new = saved(features(rows, columns).drop(columns="target"))
    return command(f"predict {run_of(selecting, 500, columns)[0]} {new} --out {new_path('.csv')}")


def monitoring(rows):
    folder = run_of(lambda: f"certify {saved(outputs(500), 'loss')} --loss loss --range 0 1")[0]
    return command(f"monitor {folder} {saved(outputs(rows), 'loss')} --loss loss")


def harness_log(items, tasks=1):
    (folder := new_path()).mkdir()
    stamp, names = "2025-01-01T00-00-00.000000", [f"task{at}" for at in range(tasks)]
    marks = scores(tasks, items).set_axis(names, axis=1)
    for name in names:
        lines = (
            {"doc_id": at, "doc": {"question": "why " * 50}, "filter": "none", "metrics": ["acc"]}
            | {"doc_hash": f"{name}{at:056x}", "acc": mark}
            for at, mark in enumerate(marks[name].tolist())
        )
        (folder / f"samples_{name}_{stamp}.jsonl").write_text("\n".join(map(json.dumps, lines)))
    results = {
        "results": {name: {"acc,none": marks[name].mean()} for name in names},
        "configs": {name: {"filter_list": [{"name": "none"}]} for name in names},
        "n-samples": {name: {"original": items, "effective": items} for name in names},
        "config": {"limit": None},
        "model_name": "model",
    }
    (folder / f"results_{stamp}.json").write_text(json.dumps(results))
    return command(f"certify {folder} --score acc" + " --equal-tasks" * (tasks > 1))


def inspect_log(items):
    samples = [
        {"id": at, "epoch": 1, "input": f"question {at}", "scores": {"match": {"value": mark}}}
        for at, mark in enumerate(scores(1, items)["m0"].tolist())
    ]
    about = {"model": "model", "task": "task", "dataset": {"samples": items}}
    log = {"version": 2, "status": "success", "eval": about, "samples": samples}
    (path := new_path(".json")).write_text(json.dumps(log))
    return command(f"certify {path}")


def holding_out(rows, queries=1):
    ledger, frame = new_path(".db"), outputs(rows)
    lines = [f"holdout create {ledger} {saved(frame, 'truth', 'id')} --truth truth --id id"]
    for at in range(queries):
        said = frame.assign(prediction=frame["said"].where(frame.index % 997 != at, frame["other"]))
        lines.append(f"holdout submit {ledger} {saved(said, 'prediction', 'id')}")
    return lambda: [*map(run, [*lines, f"holdout status {ledger}"])]


def planning(line):
    """Prepare a plan for about `rows` rows. Its `{gap}` is a margin that needs so many."""
    return lambda rows: command(f"plan {line(rows, round(rows**-0.5, 5))}")


def cases():
    labels = "certify {} --truth truth --prediction said"
    cut = "certify {} --truth truth --probability chance"
    loss = "certify {} --loss loss --range 0 1"
    three = " --metric recall --metric precision --metric f1"
    choose = ' --choose-threshold --require "recall>=80%"'
    shares = "".join(f" --share {site}=25%" for site in range(4))
    paired = "compare {} --truth truth --baseline"
    of_rows = {
        "certify": (labels, "truth said"),
        "certify --out": (labels + " --out out --overwrite", "truth said"),
        "certify --loss": (loss, "loss"),
        "certify --anytime": (loss + " --anytime", "loss"),
        "certify --group": (labels + three + " --group patient", "truth said patient"),
        "certify --per row": (
            loss + " --group patient --per row --max-group-size 5",
            "loss patient",
        ),
        "certify --time": (labels + " --time hour", "truth said hour"),
        "certify --threshold": (cut + " --threshold 0.5", "truth chance"),
        "certify --choose-threshold": (cut + choose, "truth chance"),
        "certify --choose-threshold --group": (
            cut + choose + " --group patient",
            "truth chance patient",
        ),
        "certify --abstain": (
            cut + ' --abstain --choose-threshold --require "error<=3%"',
            "truth chance",
        ),
        "certify --proxy": ("certify {} --score label --proxy judge", "label judge"),
        "certify --strata": (loss + " --strata site" + shares, "loss site"),
        "certify --prevalence": (labels + three + " --prevalence 5%", "truth said"),
        "compare --baseline, accuracy": (
            paired + " said --prediction said --prediction other",
            "truth said other",
        ),
        "compare --baseline, AUC": (
            paired + " chance --probability chance --probability rival",
            "truth chance rival",
        ),
        "sample": ("sample {} --proxy judge --labels 300 --out s.csv --overwrite", "judge loss"),
    }
    for name, (line, columns) in of_rows.items():
        yield Case(name, "rows", 10_000, on_outputs(line, columns))
    declared = " --by site --levels site={sites}"
    of_levels = {
        "certify --by": (labels + three + " --by site", "truth said site"),
        "certify --by, a loss": (loss + " --by site", "loss site"),
        "certify --by --group": (labels + declared + " --group patient", "truth said site patient"),
        "certify --by --time": (labels + declared + " --time hour", "truth said site hour"),
        "certify --by --require, failed": (
            loss + ' --by site --require "loss[*]<=0.11"',
            "loss site",
        ),
        "certify --by --all-or-nothing": (
            labels + ' --by site --require "error[*]<=0.3" --all-or-nothing',
            "truth said site",
        ),
        "certify --by, AUC": (cut + " --by site", "truth chance site"),
        "certify --by, a gap": (labels + " --by site --metric error_gap", "truth said site"),
        "certify --by --threshold": (cut + " --by site --threshold 0.5", "truth chance site"),
        "certify --by --choose-threshold": (cut + choose + " --by site", "truth chance site"),
        "compare --baseline --by": (
            paired + " said --prediction said --prediction other --by site",
            "truth said other site",
        ),
    }
    for name, (line, columns) in of_levels.items():
        yield Case(name, "levels", 20, on_outputs(line, columns, "levels", rows=20_000))
    for metric in ("recall", "f1", "macro_f1", "balanced_accuracy"):
        prepare = on_outputs(f"{labels} --metric {metric}", "truth said", "classes", rows=20_000)
        yield Case(f"certify --metric {metric}", "classes", 20, prepare)
    for name, metric in METRICS.items():
        yield Case(f"rb.certify, {name}", "rows", 50_000, one_metric(metric))
    calls = {
        "rb.certify_losses": on_arrays(rb.certify_losses, "loss", loss_range=(0, 1)),
        "rb.choose_threshold": on_arrays(
            rb.choose_threshold, "truth", "chance", require="recall>=80%"
        ),
        "rb.choose_threshold, precision": on_arrays(
            rb.choose_threshold, "truth", "chance", require="precision>=90%"
        ),
        "rb.monitor": on_arrays(rb.monitor, "loss", limit=0.2, loss_range=(0, 1)),
        "rb.sample": on_arrays(rb.sample, "chance", n_labels=300),
    }
    for name, prepare in calls.items():
        yield Case(name, "rows", 50_000, prepare)

    yield Case("compare", "items", 2_000, lambda n: command(comparing(10, n)))
    yield Case("compare, a long table", "items", 2_000, long_table)
    yield Case("compare, real scores", "items", 2_000, lambda n: command(comparing(10, n, True)))
    pairs = {"job": (150 * 149) / (15 * 14)}
    yield Case("compare", "models", 15, lambda k: command(comparing(k, 1000)), **pairs)
    for name, more in {"real scores": "", "--anytime": "--anytime"}.items():
        prepare = partial(lambda more, k: command(comparing(k, 1000, not more, more)), more)
        yield Case(f"compare, {name}", "models", 5, prepare, (50 * 49) / (5 * 4))
    against = "--baseline m0"
    yield Case(
        "compare --baseline", "models", 30, lambda k: command(comparing(k, 1000, 0, against))
    )
    gated = against + ' --require "*-m0>=-1%"'
    yield Case("compare --require", "models", 30, lambda k: command(comparing(k, 1000, 0, gated)))
    for name in ("groups", "tasks"):
        prepare = partial(comparing_units, name)
        yield Case(f"rb.compare, {name}", "models", 4, prepare, (40 * 39) / (4 * 3))
    yield Case("rb.compare, a judge", "models", 2, comparing_judged, (20 * 19) / 2)
    yield Case("certify, a harness log", "items", 2_000, harness_log)
    yield Case("certify, a harness log", "tasks", 6, lambda tasks: harness_log(200, tasks))
    yield Case("certify, an Inspect log", "items", 2_000, inspect_log)
    yield Case("monitor", "rows", 10_000, monitoring)
    yield Case("holdout create, submit, status", "rows", 5_000, holding_out)
    yield Case("holdout create, submit, status", "queries", 3, partial(holding_out, 2_000))
    for name, line in {"verify": "verify {}", "report": "report {} --overwrite"}.items():
        prepare = partial(
            lambda text, k: command(text.format(run_of(certifying, 5000, k)[0])), line
        )
        yield Case(name, "claims", 10, prepare)
    recount = "verify {} --data {}"
    yield Case(
        "verify --data", "rows", 10_000, lambda n: command(recount.format(*run_of(certifying, n)))
    )

    out = " --out out --overwrite"
    yield Case("select --out", "rows", 2_000, lambda n: command(selecting(n, 20) + out))
    yield Case("select --out", "columns", 200, lambda k: command(selecting(500, k) + out))
    yield Case("predict", "rows", 2_000, lambda rows: predicting(rows, 20))
    yield Case("predict", "columns", 200, partial(predicting, 500))
    survey = "survey {} --target target --jobs 1"
    yield Case("survey", "rows", 200, lambda n: command(survey.format(saved(features(n, 5)))))

    auc = "--metric roc_auc --expected 0.85 --prevalence 30%"
    plans = {
        "rows": lambda _, gap: f"rows --expected 0.2 --target {0.2 + gap}",
        "rows, recall": lambda _, gap: (
            f"rows --metric recall --prevalence 20% --expected 0.8 --target {0.8 - 2 * gap}"
        ),
        "rows, F1": lambda _, gap: (
            f"rows --metric f1 --prevalence 20% --expected 0.8 --target {0.8 - 2 * gap}"
        ),
        "rows, AUC": lambda _, gap: f"rows {auc} --target {0.85 - gap}",
        "margin": lambda rows, _: f"margin --rows {rows} --expected 5%",
        "compare": lambda _, gap: f"compare --difference {gap} --disagreement 15%",
        "no-worse": lambda _, gap: f"no-worse --margin {gap} --disagreement 15%",
        "no-worse, AUC": lambda _, gap: f"no-worse {auc} --margin {gap} --correlation 0.7",
        "labels": lambda _, gap: (
            f"labels --expected 0.3 --target {0.3 + gap} --agreement 90% --pool 1000000"
        ),
        "learn": lambda rows, _: f"learn --vc-dimension {rows // 1000} --epsilon 5%",
        "no-free-lunch": lambda rows, _: f"no-free-lunch --points {rows}",
    }
    for name, line in plans.items():
        yield Case(f"plan {name}", "rows planned", 5_000, planning(line))


def seconds(case, size):
    work = case.prepare(size)
    gaffke._KNOWN.clear()  # as in a new process
    return cpu_seconds(work)


def start_up():
    certify = f"certify {saved(outputs(100), 'truth said')} --truth truth --prediction said"
    lines = {
        "Python alone": "-c pass",
        "import riskbound": "-c 'import riskbound'",
        "--help": "-m riskbound --help",
        "plan rows": "-m riskbound plan rows --target 7% --expected 5%",
        "certify, 100 rows": f"-m riskbound {certify}",
        "certify --out, 100 rows": f"-m riskbound {certify} --out {new_path()}",
        "verify of that": f"-m riskbound verify {run_of(lambda: certify)[0]}",
        "demo": "-m riskbound demo",
    }
    print("\n| In a new process | Seconds |\n|---|---:|")
    for name, line in lines.items():
        print(f"| {name} | {process_seconds(*shlex.split(line)):.2f} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", default=[""])
    words, too_fast = parser.parse_args().words, []
    print(
        "| Case | Dimension | Usual | Seconds | At 10x | Ratio | Job |\n|---|---"
        + "|---:" * 5
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), threadpool_limits(1):
        for case in (each for each in cases() if any(word in each.name for word in words)):
            n_modules, usual = len(sys.modules), seconds(case, case.usual)
            if len(sys.modules) > n_modules:  # that time included imports
                usual = seconds(case, case.usual)
            large = seconds(case, 10 * case.usual)
            too_fast += [case.name] * (large > ALLOWANCE * case.job * max(usual, SHORTEST))
            figures = f"{usual:.3f} | {large:.3f} | {large / usual:.1f} | {case.job:.0f}"
            print(f"| {case.name} | {case.dimension} | {case.usual:,} | {figures} |", flush=True)
        if any(word in "start-up" for word in words):
            start_up()
    sys.exit(f"These grow faster than their jobs: {too_fast}." if too_fast else 0)


if __name__ == "__main__":
    main()
