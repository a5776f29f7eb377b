"""Run audits by name, or list them.

    python -m benchmarks.audit
    python -m benchmarks.audit hold_out families --folder FOLDER --out RUNS
    python -m benchmarks.audit all --folder FOLDER

Exits 1 if a claim of ours misses significantly more than 5% of the time.
"""

import argparse
import csv
import inspect
import pkgutil
import sys
import warnings
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from threadpoolctl import threadpool_limits

import benchmarks.audit
from benchmarks.audit.populations import TABLES, real_population
from benchmarks.audit.practices import PRACTICES
from benchmarks.audit.runs import Audit, Run
from benchmarks.audit.summary import too_many_misses


def audits():
    """Return each module that has an ``audit``: an Audit, or a function that prints its own."""
    names = [each.name for each in pkgutil.iter_modules(benchmarks.audit.__path__)]
    modules = {name: import_module(f"benchmarks.audit.{name}") for name in names if name[0] != "_"}
    return {name: module for name, module in modules.items() if hasattr(module, "audit")}


def record(audit, arguments, path):
    """Write each run as it ends, so that an interrupted audit can still be reported."""
    tables = arguments.tables if arguments.folder else ()
    given = {"real": [real_population(arguments.folder, name) for name in tables]}
    given |= {"methods": arguments.methods} if arguments.methods else {}
    wanted = inspect.signature(audit.runs).parameters
    options = {name: value for name, value in given.items() if name in wanted}
    runs = audit.runs(arguments.sizes or audit.sizes, arguments.runs or audit.n_runs, **options)
    with path.open("w", newline="", buffering=1, encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(Run._fields)
        with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
            writer.writerows(runs)


def holds(audit, arguments, path):
    """Run an audit and print its tables. Return whether none of ours misses too often."""
    if not isinstance(audit, Audit):
        return audit()
    if not arguments.report:
        record(audit, arguments, path)
    runs = pd.read_csv(path, keep_default_na=False, na_values={"slack": "nan"})
    faults = too_many_misses(runs[~runs["method"].isin(PRACTICES)])
    print(audit.report(runs))
    print(f"\nMissing significantly more than 5%: {faults or 'none of ours'}.\n")
    return not faults


def parse(names, words):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help="an audit, or all")
    parser.add_argument("--folder", type=Path, help="of real tables; without it, none is used")
    parser.add_argument("--tables", nargs="+", default=TABLES, help="real populations, by name")
    parser.add_argument("--sizes", type=int, nargs="+", help="of the samples")
    parser.add_argument("--runs", type=int, help="for each population and size")
    parser.add_argument("--methods", nargs="+", help="only these, in the audits that have several")
    parser.add_argument("--out", type=Path, help="keep every run in OUT/NAME.csv")
    parser.add_argument("--report", action="store_true", help="only report the runs in OUT")
    arguments = parser.parse_args(words)
    if unknown := set(arguments.names) - {*names, "all"}:
        parser.error(f"no audit is called {min(unknown)}. Choose from: all, {', '.join(names)}")
    if arguments.report and not arguments.out:
        parser.error("--report needs --out")
    return arguments


def main(words=None):
    found = audits()
    arguments = parse(found, words)
    if not arguments.names:
        for name, module in found.items():
            print(f"{name:15}{module.__doc__.splitlines()[0]}")
    passed = True
    with TemporaryDirectory() as scratch:
        folder = arguments.out or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for name in found if "all" in arguments.names else arguments.names:
            print(f"## {name}\n", flush=True)
            passed &= holds(found[name].audit, arguments, folder / f"{name}.csv")
    return int(not passed)


if __name__ == "__main__":
    sys.exit(main())
