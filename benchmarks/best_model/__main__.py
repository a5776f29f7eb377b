"""The true error of the model that `select` returns, beside an older commit's and two peers'.

    python -m benchmarks.best_model FOLDER RESULTS [--baseline CHECKOUT] [--peers PYTHON]

FOLDER holds CSV files with the label in `target`. RESULTS keeps a file for each system, and a case
that is there already is not run again: delete `riskbound.jsonl` after a change. CHECKOUT is a clone
of the older commit, and PYTHON belongs to an environment with AutoGluon and FLAML.
"""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from benchmarks.best_model.cases import all_cases
from benchmarks.best_model.ratios import print_against_baseline, print_against_peer

ROOT = Path(__file__).parents[2]
PEERS = ("autogluon", "flaml")
PEER_TABLES = ("adult", "diamonds", "magic", "spambase", "churn", "letter", "mammography", "wages")
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


def load(results, system):
    file = results / f"{system}.jsonl"
    lines = file.read_text().splitlines() if file.exists() else []
    return {found["case"]: found for found in map(json.loads, lines)}


def run(system, cases, results, python=sys.executable, checkout=ROOT):
    """Run the cases that have no result. A peer gets ten times our CPU time, or else a minute."""
    done, ours = load(results, system), [load(results, each) for each in ("riskbound", "baseline")]

    def budget(case):
        return max([60, *(10 * each[case.key]["seconds"] for each in ours if case.key in each)])

    wanted = [[str(c.path), c.size, c.seed, budget(c)] for c in cases if c.key not in done]
    subprocess.run(
        [python, "-m", "benchmarks.best_model.systems", system, results / f"{system}.jsonl"],
        input=json.dumps(wanted),
        text=True,
        check=True,
        env=os.environ | ONE_THREAD | {"PYTHONPATH": f"{checkout / 'src'}{os.pathsep}{ROOT}"},
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("results", type=Path)
    parser.add_argument("--baseline", type=Path, metavar="CHECKOUT")
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--peer-tables", nargs="+", default=PEER_TABLES, metavar="NAME")
    given = parser.parse_args()
    given.results.mkdir(parents=True, exist_ok=True)
    cases = all_cases(given.folder)
    shared = [c for c in cases if c.table in given.peer_tables and c.size != "300" and not c.seed]
    checkouts = {"riskbound": ROOT} | ({"baseline": given.baseline} if given.baseline else {})
    with ThreadPoolExecutor() as pool:  # side by side, so that both meet the same machine
        jobs = [
            pool.submit(run, name, cases, given.results, checkout=checkout)
            for name, checkout in checkouts.items()
        ]
    for job in jobs:
        job.result()
    for peer in PEERS if given.peers else ():
        run(peer, shared, given.results, python=given.peers)
    ours = load(given.results, "riskbound")
    print_against_baseline(cases, ours, load(given.results, "baseline"))
    for peer in PEERS:
        print_against_peer(peer, shared, ours, load(given.results, peer))


if __name__ == "__main__":
    main()
