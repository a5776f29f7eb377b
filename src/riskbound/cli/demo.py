"""``riskbound demo``."""

import tempfile
from pathlib import Path

from riskbound.cli import options
from riskbound.cli.console import note
from riskbound.cli.select import select


def demo(
    out: options.Out = None,
    name: options.Name = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
) -> None:
    """Run select on the breast cancer table that scikit-learn ships."""
    from sklearn.datasets import load_breast_cancer

    note("The Wisconsin breast cancer table (Street, Wolberg and Mangasarian), from scikit-learn.")
    note("This is: riskbound select breast-cancer.csv --target diagnosis")
    cancer = load_breast_cancer(as_frame=True)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "breast-cancer.csv")
        cancer.data.assign(diagnosis=cancer.target_names[cancer.target]).to_csv(file, index=False)
        select(str(file), "diagnosis", out=out, name=name, overwrite=overwrite, as_json=as_json)
