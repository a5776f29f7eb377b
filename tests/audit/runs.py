"""Small tables, and edits to the runs that are made from them."""

import json

import numpy as np
import pandas as pd

import riskbound as rb
from riskbound.certificate.hashing import checksum
from riskbound.report import render_report


def patients(n=160, seed=0):
    rng = np.random.default_rng(seed)
    rows = pd.DataFrame(rng.normal(size=(n, 2)).round(3), columns=["a", "b"])
    level = rows.a + rng.normal(size=n) / 2
    return rows.assign(
        site=rng.choice(["Hull", "York"], n),
        y=np.where(level > 0, "ill", "well"),
        said=np.where(rows.a > 0, "ill", "well"),
        level=level.round(2),
    )


def read(file):
    return json.loads(file.read_text(encoding="utf-8"))


def reseal(folder, edit_certificate=None, edit_run=None, *, page=True):
    """Edit a run as one would who also brings every checksum up to date."""
    certificate, run = read(folder / "certificate.json"), read(folder / "run.json")
    del certificate["fingerprint"], run["checksum"]
    for edit, document in ((edit_certificate, certificate), (edit_run, run)):
        if edit:
            edit(document)
    run["certificate"] = certificate["fingerprint"] = checksum(certificate)
    run["checksum"] = checksum(run)
    (folder / "certificate.json").write_text(json.dumps(certificate))
    (folder / "run.json").write_text(json.dumps(run))
    if page:
        loaded = rb.Certificate.from_json(json.dumps(certificate))
        text = render_report(loaded, run["summary"], trail=run["trail"], plots=False)
        (folder / "report.html").write_text(text, encoding="utf-8")
