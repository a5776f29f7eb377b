"""Give the commands small files that stand for huge inputs, under a cap on memory.

    python -m benchmarks.oversize [NAME ...]

Each input is generated in a temporary folder. Each command runs in a process of its own with 2 GB
of address space, and must answer or refuse within 5 CPU seconds, start-up included.
"""

import argparse
import gzip
import json
import os
import resource
import zipfile
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
import xlwt
from sklearn.dummy import DummyClassifier

import riskbound as rb
from benchmarks.timing import (
    timed_process,
)
from tests.logs import writers
from tests.tables import test_workbooks as books

SECONDS, MEMORY, MB = 5, 2 << 30, 10**6
ROWS = [["y", "p"], *([at % 2, int(at % 3 > 0)] for at in range(60))]
TABLE = ["certify", "{}", "--truth", "y", "--prediction", "p"]
LOG, VERIFY = ["certify", "{}"], ["verify", "{}"]


def xlsx(*cells):
    def write(path):
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for at, row in enumerate(ROWS):
                sheet.write_row(at, 0, row)
            for cell in cells:
                sheet.write(*cell)

    return write


def xls(path):
    sheet = (book := xlwt.Workbook()).add_sheet("data")
    sheet.write(0, 0, "y")
    sheet.write(65535, 255, "note")
    book.save(path)


def ods(path):
    cell = books.text("x" * 30_000, 't:number-columns-repeated="1000"')
    path.write_bytes(books.ods(f'<t:table-row t:number-rows-repeated="1000">{cell}</t:table-row>'))


def parquet(path):
    n = 100_000
    text = pa.DictionaryArray.from_arrays(np.zeros(n, np.int32), ["x" * 100_000])
    columns = {"y": np.arange(n) % 2, "p": np.arange(n) % 3 // 2, "note": text}
    pq.write_table(pa.table(columns), path, compression="zstd")


def new_keys(path):
    writers.write_lines(
        path, ({"y": at % 2, "p": at % 3 // 2, f"k{at}": 1} for at in range(10_000))
    )


def gzipped(opening, piece, ending, megabytes=600):
    """Write ``piece`` as one packed megabyte again and again."""
    parts = [gzip.compress(each) for each in (opening, piece * (MB // len(piece)), ending)]
    return lambda path: path.write_bytes(parts[0] + parts[1] * megabytes + parts[2])


def long_id(path):
    lines = (f"{'7' * 20_000 if at == 5 else at},{y},{p}\n" for at, (y, p) in enumerate(ROWS[1:]))
    path.write_text("id,y,p\n" + "".join(lines))


def arff(path):
    names = "".join(f"@attribute {name} real\n" for name in ["y", "p", *range(20_000)])
    path.write_text(f"@relation r\n{names}@data\n" + "{0 1}\n" * 100_000)


def archive(path, name, piece, megabytes, others):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        with file.open(name, "w") as member:
            member.writelines([b"[", *[piece * (MB // len(piece))] * megabytes, b"0]"])
        for other, content in others.items():
            file.writestr(other, content)


def eval_log(piece, megabytes):
    header = {"header.json": json.dumps(writers.inspect_document([1]))}
    return lambda path: archive(path, "samples/1.json", piece, megabytes, header)


def claim(n, theorem, inputs, **changes):
    """Write a certificate whose rows and fingerprint agree with its one claim."""

    def write(path):
        valid = rb.certify([0] * 100, [0] * 90 + [1] * 10)
        made = replace(valid.claims[0], n=n, theorem=theorem, inputs=inputs, **changes)
        path.write_text(valid.amended(claims=(made,), provenance={"n_rows": n}).to_json())

    return write


def model(name, piece, megabytes, others):
    def write(path):
        X, y = np.arange(60.0)[:, None], np.arange(60) % 2
        rb.CertifiedSearch(DummyClassifier(), {}, independent=True).fit(X, y).save(path)
        archive(path / "model.skops", name, piece, megabytes, others)

    return write


LADDER = {"level": 5, "n_levels": 10**9, "query": 10**9}
DEEP = {"delta": 1e-300}
INPUTS = {
    "far_cell.xlsx": (TABLE, xlsx(("T1048576", "note"))),
    "last_cell.xlsx": (TABLE, xlsx(("XFD1048576", "note"))),
    "one_long_text.xlsx": (TABLE, xlsx(*((at, 2, "x" * 32_000) for at in range(1, 40_000)))),
    "last_cell.xls": (TABLE, xls),
    "repeated_cell.ods": (TABLE, ods),
    "one_long_string.parquet": (TABLE, parquet),
    "new_keys.jsonl": (TABLE, new_keys),
    "long_line.csv.gz": (TABLE, gzipped(b"y,p\n1,", b"1", b"\n")),
    "long_list.json.gz": (TABLE, gzipped(b"[", b'{"y":1,"p":0},', b"{}]")),
    "long_id.csv": (TABLE, long_id),
    "sparse.arff": (TABLE, arff),
    "long_line.jsonl.gz": (LOG, gzipped(b'{"doc_id":0,"doc":[', b"[],", b"0]}\n")),
    "many_values.jsonl.gz": (LOG, gzipped(b'{"doc_id":0,"doc":[', b"[],", b"0]}\n", 200)),
    "long_sample.eval": (LOG, eval_log(b" ", 600)),
    "many_values.eval": (LOG, eval_log(b"[],", 90)),
    "slow_ladder.json": (VERIFY, claim(10**9, "ladder", LADDER | {"n_improvements": 10**8})),
    "longest_ladder.json": (VERIFY, claim(10**9, "ladder", LADDER | {"n_improvements": 20_000})),
    "huge_n.json": (VERIFY, claim(10**18, "binomial", {"n_errors": 10**17})),
    "deepest_cutoff.json": (VERIFY, claim(10**9, "cutoff", {"n_errors": 1, "limit": 0.5}, **DEEP)),
    "every_shell.json": (
        VERIFY,
        claim(10**9, "shell", {"mean": 0.1, "errors": [0.1, 0.9], "n_rules": [1, 10**4000]}),
    ),
    "many_values.skops": (VERIFY, model("schema.json", b"[],", 90, {})),
    "fewer_values.skops": (VERIFY, model("schema.json", b"[],", 45, {})),
    "long_array.skops": (VERIFY, model("a.npy", b"\0", 300, {"schema.json": '{"file": "a.npy"}'})),
}


def _cap():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (4 * SECONDS, 4 * SECONDS))


def run(arguments, folder):
    """Return a command's CPU seconds, its exit status, and what it said."""
    env = os.environ | {"OPENBLAS_NUM_THREADS": "1"}  # each thread reserves address space
    options = {"cwd": folder, "env": env, "preexec_fn": _cap, "text": True, "check": False}
    done, seconds = timed_process("-m", "riskbound", *arguments, **options)
    lines = done.stdout.splitlines()[done.returncode == 1 :] or done.stderr.splitlines()[-1:]
    return seconds, done.returncode, "".join(lines[:1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*INPUTS], metavar="NAME")
    print("| Input | kB | Command | Seconds | Exit | It says |\n|---|---:|---|---:|---:|---|")
    n_missed = 0
    for name in parser.parse_args().names:
        command, write = INPUTS[name]
        with TemporaryDirectory() as folder:
            write(Path(folder, name))
            size = sum(each.stat().st_size for each in Path(folder).rglob("*") if each.is_file())
            seconds, status, said = run([word.format(name) for word in command], folder)
        n_missed += seconds > SECONDS or status not in (0, 1, 2) or "Traceback" in said
        said = said.removeprefix("Error: ").partition(". ")[0][:150]
        print(f"| {name} | {size / 1000:,.0f} | {command[0]} | {seconds:.1f} | {status} | {said} |")
    print(f"\n{len(parser.parse_args().names) - n_missed} met the target, and {n_missed} missed.")
    raise SystemExit(n_missed > 0)


if __name__ == "__main__":
    main()
