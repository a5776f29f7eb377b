"""`riskbound compare` on many models, with `verify` and `report` on what it saves.

    python -m benchmarks.comparing [OTHER]

OTHER is another checkout, such as the last release. Its `compare --out` is timed too, and its
claims are computed again here. Times are CPU seconds of a new process on one thread.
"""

import argparse
import contextlib
import shlex
import tempfile
from pathlib import Path

from benchmarks.growth import comparing
from benchmarks.timing import (
    HERE,
    PROGRAM,
    process_seconds,
)
from riskbound.certificate.claim import recompute_all
from riskbound.storage import load_certificate

TABLES = {"300 models, 0 or 1": (300, 1000, False), "100 models, real scores": (100, 1000, True)}


def seconds(checkout, line):
    return process_seconds(*PROGRAM, *shlex.split(line), checkout=checkout)


def loosening(claims):
    """Yield how far outside each stored end the same inputs and budget put it here."""
    for claim, (_, lower, upper) in zip(claims, recompute_all(claims), strict=True):
        yield from (upper - claim.upper, claim.lower - lower)


def measure(shape, other):
    line = comparing(*shape)
    yield "compare", f"{seconds(HERE, line):.1f} s"
    yield "compare --out", f"{(ours := seconds(HERE, f'{line} --out new')):.1f} s"
    yield "verify", f"{seconds(HERE, 'verify new'):.1f} s"
    yield "report", f"{seconds(HERE, 'report new --out page.html'):.1f} s"
    for name in ("certificate.json", "report.html"):
        yield name, f"{Path('new', name).stat().st_size / 1e6:.1f} MB"
    if other is None:
        return
    theirs = seconds(other, f"{line} --out old")
    yield "the other's compare --out", f"{theirs:.1f} s, {theirs / ours:.1f} times as long"
    old = load_certificate("old")
    yield "the other's certificate verifies here", old.verify()
    moves = [*loosening(old.claims)]
    yield "its ends, computed here, move outward by", f"{min(moves):.0e} to {max(moves):.0e}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", type=lambda path: Path(path).resolve(), nargs="?")
    other = parser.parse_args().other
    for name, shape in TABLES.items():
        print(f"\n| {name} | |\n|---|---:|")
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            for what, found in measure(shape, other):
                print(f"| {what} | {found} |", flush=True)


if __name__ == "__main__":
    main()
