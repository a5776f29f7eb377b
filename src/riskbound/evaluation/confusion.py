"""The confusion matrix of the tested rows. It is measured, and not guaranteed."""

from typing import Any

import numpy as np

from riskbound._base.inputs import in_order
from riskbound.metrics import Outputs

CONFUSION = "confusion"  # the key in a certificate's trail
MOST_CLASSES = 30


def count_confusion(outputs: Outputs) -> dict[str, Any]:
    """Return, for a certificate's trail, a row of counts for each true class; if they are few."""
    if outputs.prediction is None:
        return {}
    (true, true_codes), (said, said_codes) = outputs.true_classes, outputs.predicted_classes
    if len(true) > MOST_CLASSES or len(classes := in_order({*true, *said})) > MOST_CLASSES:
        return {}
    pairs = np.bincount(true_codes * len(said) + said_codes, minlength=len(true) * len(said))
    counts = np.zeros((len(classes), len(classes)), int)
    cells = np.ix_([*map(classes.index, true)], [*map(classes.index, said)])
    counts[cells] = pairs.reshape(len(true), len(said))
    return {CONFUSION: {"classes": [*map(str, classes)], "counts": counts.tolist()}}
