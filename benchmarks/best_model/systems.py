"""Run one system on some cases, on one thread, and append a line of JSON for each.

Each system gets its own process, since the peers and an older riskbound have their own libraries.
"""

import io
import json
import sys
import tempfile
import time
import warnings
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from benchmarks.best_model.cases import Case


def riskbound(case, folder, budget):
    """Time the whole command, which reads, selects, certifies and saves."""
    from riskbound.storage import load_run

    case.rows()[0].to_csv(folder / "rows.csv", index=False)
    command = f"select {folder}/rows.csv --target target --task {case.task} --seed {case.seed}"
    command += f" --jobs 1 --out {folder}/run"
    # A table whose rows look related is refused, and the user goes on with --independent.
    seconds = _command(command) or _command(f"{command} --independent")
    run = load_run(folder / "run")
    leaderboard = json.loads((folder / "run/run.json").read_text())["summary"]["leaderboard"]
    found = {"seconds": seconds, "bound": run.certificate.claims[0].upper}
    return run.model.predict, found | {"first": leaderboard[0]["name"]}


def _command(command):
    from riskbound.cli.app import main

    sys.argv, started = ["riskbound", *command.split()], time.process_time()
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        try:
            main()
        except SystemExit as stop:
            if stop.code:
                return None
    return time.process_time() - started


def autogluon(case, folder, budget):
    from autogluon.tabular import TabularPredictor

    rows, started = case.learning_rows(), time.process_time()
    classes = "binary" if rows["target"].nunique() == 2 else "multiclass"
    kind, metric = ("regression", "mae") if case.task == "regression" else (classes, "accuracy")
    predictor = TabularPredictor("target", kind, metric, path=str(folder / "run"), verbosity=0)
    predictor.fit(rows, presets="best_quality", time_limit=budget, num_cpus=1)
    return predictor.predict, {"seconds": time.process_time() - started, "budget": budget}


def flaml(case, folder, budget):
    from flaml import AutoML

    rows = case.learning_rows().reset_index(drop=True)
    started, automl = time.process_time(), AutoML()
    metric = "mae" if case.task == "regression" else "accuracy"
    options = {"time_budget": budget, "n_jobs": 1, "seed": case.seed, "verbose": 0}
    X = _numbered(rows.drop(columns="target"))
    automl.fit(X, rows["target"], task=case.task, metric=metric, **options)
    found = {"seconds": time.process_time() - started, "budget": budget}
    return lambda new: automl.predict(_numbered(new)), found


def _numbered(X):
    """LightGBM refuses some characters in a column's name."""
    return X.set_axis([f"x{at}" for at in range(X.shape[1])], axis=1).reset_index(drop=True)


def measure(system, case, budget):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        predict, found = system(case, Path(folder), budget)
        unseen, started = case.rows()[1].drop(columns="target"), time.process_time()
        predictions = predict(unseen)
        found["predict_seconds"] = time.process_time() - started
    return {"case": case.key, "error": case.error(predictions), "n_unseen": len(unseen), **found}


def main(name, results):
    system = {"autogluon": autogluon, "flaml": flaml}.get(name, riskbound)
    for number, (path, size, seed, budget) in enumerate(json.load(sys.stdin)):
        case = Case(Path(path), size, seed)
        if system is riskbound and not number:  # so that imports are not timed
            measure(system, Case(case.path, "300", seed), budget)
        found = measure(system, case, budget)
        with Path(results).open("a") as file:
            print(json.dumps(found), file=file)


if __name__ == "__main__":
    main(*sys.argv[1:])
