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
    columns = outputs.true_classes, outputs.predicted_classes
    if max(len(values) for values, _ in columns) > MOST_CLASSES:
        return {}
    classes = in_order({label for values, _ in columns for label in values})
    true, predicted = (
        np.array([classes.index(label) for label in values])[codes] for values, codes in columns
    )
    size = len(classes)
    counts = np.bincount(true * size + predicted, minlength=size**2).reshape(size, size)
    return {CONFUSION: {"classes": [*map(str, classes)], "counts": counts.tolist()}}
