import shutil

import pytest

import riskbound as rb
from tests.audit.runs import patients


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """A folder with `rows.csv`, and runs of select, certify and compare. Do not change it."""
    folder = tmp_path_factory.mktemp("saved")
    patients().to_csv(file := folder / "rows.csv", index=False)
    run = rb.select(file, "y", drop=["said", "level"], models="linear", test_size=0.45)
    run.save(folder / "select", name="Triage 2")
    certificate = rb.certify_table(
        file, truth="y", prediction="said", metrics=["error", "recall"], pos_label="ill"
    )
    rb.save_certificate(folder / "certify", certificate, require="recall>=60%")
    scores = {"old": [1] * 30 + [0] * 30, "new": [1] * 50 + [0] * 10}
    rb.save_certificate(folder / "compare", rb.compare(scores).certificate)
    return folder


@pytest.fixture
def copied(saved, tmp_path):
    return lambda name: shutil.copytree(saved / name, tmp_path / name)
