"""Mutate valid files at random, and see that our readers answer or refuse.

    python -m benchmarks.fuzz [TARGET ...] [--cases N] [--first N] [--keep FOLDER]

A finding is any exception but a ``Refusal``, a case that takes over two CPU seconds or 2 GB, or a
changed certificate, run or ledger that is accepted and says something else. A target and a number
fix a case. The ``resealed`` targets bring the checksums up to date, to reach what lies behind them.
"""

import argparse
import gzip
import io
import json
import logging
import random
import re
import resource
import shutil
import signal
import traceback
import warnings
import zipfile
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

import riskbound as rb
from riskbound.certificate.hashing import checksum
from riskbound.report import render_report
from riskbound.storage.model_hash import hash_model
from riskbound.tables import read_new_rows, read_table, training_data
from tests.archives import zipped
from tests.audit.runs import patients
from tests.logs import test_promptfoo, writers
from tests.tables import test_workbooks as books

SECONDS, MEMORY = 2.0, 2 << 30
SAMPLES = Path(__file__).parents[1] / "tests/samples"
NUMBERS = [0, 1, -1, 2, 255, 65535, 10**6, 10**9, 2**31, 10**18, 10**400, 0.5, 1e-300, 1e308]
VALUES = [*NUMBERS, np.nan, np.inf, None, True, "", "a", "1", "\ud800", "\0", [], {}, [[]], [None]]
VALUES += [{"a": 1}, [1, 2], ["a"], "recall", "binomial", "{x}"]
TOKENS = [b'"', b"'", b",", b";", b"\t", b"\n", b"\r", b"\0", b"\\", b"{", b"}", b"[", b"]", b"%"]
TOKENS += [b"\xff", b"\xef\xbb\xbf", b"\\ud800", b"NaN", b"1e999", b"-", "²٣".encode(), b"9" * 5000]
TOKENS += [b"[" * 2000, b" " * 3000, b"\xff\xff\xff\x7f", bytes(8)]


def mutate_bytes(data, rng):
    at, length = rng.randrange(len(data) + 1), rng.choice([1, 1, 2, 4, 16, 512])
    words = [*re.finditer(rb"\d+", data)]
    match rng.randrange(8):
        case 0:
            return data[:at]
        case 1:
            return data[:at] + data[at + length :]
        case 2:
            return data[:at] + rng.choice(TOKENS) + data[at:]
        case 3:
            return data[:at] + data[rng.randrange(len(data) + 1) :][:length] + data[at:]
        case 4 if words:
            word = rng.choice(words)
            return data[: word.start()] + str(rng.choice(NUMBERS)).encode() + data[word.end() :]
        case 5:
            return (data[:at] + (token := rng.choice(TOKENS)) + data[at + len(token) :])[
                : len(data)
            ]
    if used := [*re.finditer(rb"[^\0]", data)]:  # much of a database is padding
        at = rng.choice(used).start()
    return data[:at] + rng.randbytes(min(length, 4)) + data[at + min(length, 4) :]


def mutate_json(node, rng):
    """Change one place, picked by a walk, so that a long list draws no more than a field."""
    if not isinstance(node, dict | list) or not node or rng.random() < 0.1:
        is_number = type(node) in (int, float) and rng.random() < 0.6
        return rng.choice([*NUMBERS, node + 1, node / 2, -node] if is_number else VALUES)
    node = node.copy()
    keys = [*node] if isinstance(node, dict) else [*range(len(node))]
    weights = [1 + 4 * isinstance(node[key], dict | list) for key in keys]
    (key,), chance = rng.choices(keys, weights), rng.random()
    if chance < 0.08:
        del node[key]
    elif chance < 0.12 and isinstance(node, list):
        node.append(node[key])
    else:
        node[key] = mutate_json(node[key], rng)
    return node


def mutate(data, rng):
    """Change a file's structure where it has one, since most changes of bytes stop at a parser."""
    if rng.random() < 0.2:
        return mutate_bytes(data, rng)
    if data.startswith(b"\x1f\x8b"):  # several changes at once, too
        data = gzip.decompress(data)
        for _ in range(rng.randrange(1, 6)):
            data = mutate_bytes(data, rng)
        return gzip.compress(data, mtime=0)
    if data.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        main = [name for name in members if re.search(r"sheet|book|content\.|\.json", name)]
        name = rng.choice([*members, *main * 8])
        return zipped(members | {name: mutate(members[name], rng)})
    with suppress(ValueError):
        return json.dumps(mutate_json(json.loads(data), rng), indent=1).encode()
    with suppress(ValueError):
        lines = mutate_json([*map(json.loads, data.splitlines())], rng)
        if isinstance(lines, list):
            return "".join(f"{json.dumps(line)}\n" for line in lines).encode()
    return mutate_bytes(data, rng)


class Target(NamedTuple):
    """``write`` fills a folder, ``read`` returns what it says, and ``reseal`` hides a change."""

    write: Any
    read: Any
    reseal: Any = None
    is_sealed: bool = False


@cache
def rows():
    days = pd.date_range("2024-01-01", periods=40).to_series(index=range(40))
    return patients(40).assign(day=days, id=range(40), note=['a "b", c', "é", "", "1,5"] * 10)


def arff():
    header = "@relation r\n@attribute a real\n@attribute y {ill,\nwell}\n"
    header += "@attribute said string\n@attribute day date yyyy-MM-dd\n@data\n"
    lines = (f"{r.a},{r.y},'{r.said}',{r.day:%Y-%m-%d}\n" for r in rows().itertuples())
    return f"{header}{''.join(lines)}{{0 1, 1 well, 2 ill}}, {{2}}\n".encode()


def table(name, write, drop=()):
    def read(folder):
        training_data(read_table(folder / name), target="y", drop=drop)
        if name.endswith((".csv", ".jsonl", ".parquet")):
            str(rb.certify_table(folder / name, truth="y", prediction="said"))

    return Target(lambda folder: write(folder / name), read)


def made(name, make, drop=()):
    return table(name, lambda path: path.write_bytes(make()), drop)


def log(write):
    return Target(write, lambda folder: str(rb.certify_table(folder)))


def eval_archive(folder):
    document = writers.inspect_document(["C", "I", "C"] * 4, epochs=2)
    members = {f"samples/{at}.json": json.dumps(s) for at, s in enumerate(document.pop("samples"))}
    (folder / "a.eval").write_bytes(zipped(members | {"header.json": json.dumps(document)}))


def certificates(folder):
    """Write each stored claim of every theorem, and each stored certificate that is short."""
    folder, theorems = folder / "one-of", set()
    folder.mkdir()
    for number, file in enumerate(sorted(SAMPLES.glob("certificates-*/*.json"))):
        whole = rb.Certificate.from_json(file.read_bytes())
        if len(whole.claims) < 10:
            (folder / f"{number}.json").write_text(whole.to_json())
        for claim in whole.claims:
            if claim.theorem not in theorems:
                theorems.add(claim.theorem)
                alone = whole.amended(claims=(claim,), format=3)
                (folder / f"{claim.theorem}.json").write_text(alone.to_json())


def verified(path):
    result = rb.verify(path)
    str(result), result.to_json()
    if not result.verified:
        raise rb.Refusal(result.headline)
    return result


def read_certificate(folder):
    certificate = verified(next(folder.iterdir())).certificate
    render_report(certificate, plots=False)
    return certificate.format >= 3 and certificate


def read_run(folder):
    """Each way to open a run must stand up alone, so one's refusal does not stop the others."""
    said = None
    with suppress(rb.Refusal):
        said = str(verified(folder))
    if (folder / "model.skops").exists():
        with suppress(rb.Refusal):
            str(run := rb.load(folder))
            new = read_new_rows(rows()[["a", "b", "site"]], run.schema)
            with suppress(Exception):  # a forged model may fail, though it may not crash or hang
                run.model.predict(new.X)
    if said is None:
        raise rb.Refusal("It does not verify.")
    return said


def reseal(folder):
    def update(file, field, **changes):
        document = json.loads(file.read_bytes()) | changes
        if document.pop(field, None):
            document[field] = checksum(document)
        file.write_text(json.dumps(document))
        return document.get(field)

    with suppress(Exception):  # it is past mending, and stays as it is
        if not (folder / "run.json").exists():
            update(next(folder.iterdir()), "fingerprint")
            return
        file, changes = folder / "certificate.json", {}
        if (model := folder / "model.skops").exists():
            hashed = {"model_sha256": hash_model(model.read_bytes())}
            changes = {"provenance": json.loads(file.read_bytes())["provenance"] | hashed}
        update(folder / "run.json", "checksum", certificate=update(file, "fingerprint", **changes))
        stored = json.loads((folder / "run.json").read_bytes())
        parts = rb.Certificate.from_json(file.read_bytes()), stored["summary"]
        page = render_report(*parts, trail=stored["trail"], plots=False)
        (folder / "report.html").write_text(page, "utf-8")


def selection(folder):
    table = patients()[["a", "b", "site", "y"]]
    rb.select(table, "y", models="linear", effort="quick").save(folder, require="error<=40%")


def search(folder):
    table, tree = patients(), DecisionTreeClassifier(random_state=0)
    rb.CertifiedSearch(tree, {"max_depth": [1, 2]}).fit(table[["a", "b"]], table.y).save(folder)


def ledger(folder):
    holdout = rb.ReusableHoldout.create(folder / "a.db", patients().y)
    holdout.submit(["ill"] * 160, name="first")


def read_ledger(folder):
    holdout = rb.ReusableHoldout.open(folder / "a.db")
    answers = [*holdout.status().history, holdout.submit(patients().said)]
    return [(answer.query, answer.name, answer.claim) for answer in answers]


def ods():
    lines = [["x", "y"], *([at * 7 % 11, at % 2] for at in range(30))]
    last = books.text(1, 't:number-columns-repeated="2" t:number-rows-spanned="2"')
    return books.ods(*("".join(map(books.text, line)) for line in lines), last)


SCORES = [1, 0, 1, 1] * 3
TARGETS = {
    "csv": table("t.csv", lambda path: rows().to_csv(path, index=False)),
    "semicolons": table("t.csv", lambda path: rows().to_csv(path, sep=";", decimal=",", quoting=1)),
    "gzip": made("t.gz", lambda: gzip.compress(rows().to_csv().encode(), mtime=0)),
    "jsonl": table(
        "t.jsonl", lambda p: rows().astype({"day": str}).to_json(p, orient="records", lines=True)
    ),
    "json": table("t.json", lambda p: rows().astype({"day": str}).to_json(p, orient="records")),
    "parquet": table("t.parquet", lambda path: rows().to_parquet(path, compression=None)),
    "arff": made("t.arff", arff),
    "stata": table(
        "t.dta",
        lambda p: (
            rows().astype({"y": "category"}).to_stata(p, version=118, time_stamp=rows().day[0])
        ),
    ),
    "old-stata": table(
        "t.dta", lambda p: rows().astype({"y": "category"}).to_stata(p, time_stamp=rows().day[0])
    ),
    "xlsx": made("t.xlsx", lambda: books.by_xlsxwriter(books.WRONG[::-1])),
    "xls": made("t.xls", books.by_xlwt, ["wrong"]),
    "xlsb": made("t.xlsb", lambda: books.xlsb(0x21), ["wrong"]),
    "ods": made("t.ods", ods),
    "harness": log(
        lambda folder: writers.harness_run(folder, {"t": writers.harness_lines(SCORES)})
    ),
    "inspect": log(lambda f: writers.write_json(f / "a.json", writers.inspect_document(SCORES))),
    "eval": log(eval_archive),
    "promptfoo": log(
        lambda f: writers.write_json(f / "a.json", test_promptfoo.output({("m", "p"): SCORES}))
    ),
    "certificate": Target(certificates, read_certificate, is_sealed=True),
    "certificate-resealed": Target(certificates, read_certificate, reseal),
    "ledger": Target(ledger, read_ledger, is_sealed=True),
    "run": Target(selection, read_run, is_sealed=True),
    "run-resealed": Target(selection, read_run, reseal),
    "search-resealed": Target(search, read_run, reseal),
}


class TooSlow(BaseException):
    """No reader may catch this."""


def _stop(*_):
    raise TooSlow


def attempt(read, folder, seconds):
    """Return "answered" and the answer, "refused", or "finding" and what was raised where."""
    before = signal.signal(signal.SIGPROF, _stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        with warnings.catch_warnings(action="ignore"):
            return "answered", read(folder)
    except rb.Refusal:
        return "refused", None
    except (Exception, TooSlow) as error:
        ours = [f for f in traceback.extract_tb(error.__traceback__) if "riskbound" in f.filename]
        where = " < ".join(f"{Path(f.filename).name}:{f.lineno}" for f in ours[:-4:-1])
        return "finding", f"{type(error).__name__} at {where}: {ascii(str(error))[:100]}"
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


def cases(name, numbers, work, seconds=SECONDS):
    """Yield each case's number, its outcome, any finding, and the folder that holds it."""
    target, valid, folder = TARGETS[name], work / "valid", work / "case"
    valid.mkdir()
    target.write(valid)
    choices = [[file] for file in sorted(valid.glob("one-of/*"))] or [sorted(valid.iterdir())]

    def copy(files):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        return [Path(shutil.copy(file, folder)) for file in files]

    @cache
    def unchanged(at):
        copy(choices[at])
        return target.read(folder)

    unchanged(0)  # so the file is valid, and no case pays for an import
    for number in numbers:
        rng = random.Random(f"{name} {number}")
        at = rng.randrange(len(choices))
        files = [f for f in copy(choices[at]) if not (target.reseal and f.suffix == ".html")]
        file = rng.choice(files)
        file.write_bytes(mutate(file.read_bytes(), rng))
        if target.reseal:
            target.reseal(folder)
        outcome, said = attempt(target.read, folder, seconds)
        if outcome == "answered" and target.is_sealed and said and said != unchanged(at):
            outcome, said = "finding", "It was changed, is accepted, and says something else."
        yield number, outcome, said if outcome == "finding" else None, folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=[*TARGETS], metavar="TARGET")
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="copy each finding's files here")
    options = parser.parse_args()
    logging.disable()
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    n_findings = 0
    for name in options.targets:
        counts, seen = Counter(), set()
        with TemporaryDirectory() as work:
            numbers = range(options.first, options.first + options.cases)
            for number, outcome, finding, folder in cases(name, numbers, Path(work)):
                counts[outcome] += 1
                if finding and (kind := finding.partition(": ")[0]) not in seen:
                    seen.add(kind)
                    print(f"  {name} {number}: {finding}", flush=True)
                    if options.keep:
                        shutil.copytree(
                            folder, options.keep / f"{name}-{number}", dirs_exist_ok=True
                        )
        n_findings += counts["finding"]
        print(name, dict(sorted(counts.items())), flush=True)
    raise SystemExit(n_findings > 0)


if __name__ == "__main__":
    main()
