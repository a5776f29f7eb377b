"""Whether a target holds classes or quantities."""

from typing import Any

import numpy as np

from riskbound._base.refusal import Refusal

MOST_NUMBERED_CLASSES = 20


def choose_task(task: str | None, y: Any) -> str:
    """Return the caller's task, or else guess it from the targets.

    Text means classes. So do two numbers, or a few whole ones that each come often.

    >>> choose_task(None, [0, 1, 2] * 5), choose_task(None, [0, 1, 2])
    ('classification', 'regression')
    """
    if task not in (None, "classification", "regression"):
        raise Refusal("", "{task} takes classification or regression, not {given!r}.", given=task)
    values = np.asarray(y)
    if task is not None or values.dtype.kind not in "iuf":
        return task or "classification"
    n_distinct = len(np.unique(values))
    is_few = n_distinct <= min(MOST_NUMBERED_CLASSES, len(values) / 5) and np.all(values % 1 == 0)
    return "classification" if n_distinct <= 2 or is_few else "regression"
