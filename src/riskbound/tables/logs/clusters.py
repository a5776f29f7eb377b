"""Which of a run's items are related, as far as its logs show."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from riskbound._base.refusal import Refusal
from riskbound._base.words import listing, quoted
from riskbound.tables.logs.log import Log

# Independent tasks may have a few questions in common by chance.
_MOST_SHARED = 0.1


def find_clusters(logs: Sequence[Log]) -> tuple[list[str], list[str]] | None:
    """Return each item's cluster and the reasons, or None if no items are related.

    They are related if a log declares it, or if they are one question in two tasks.
    """
    questions = [_questions(log) for log in logs]
    times = Counter(question for own in questions for question in own)
    sharing = [
        log.task
        for log, own in zip(logs, questions, strict=True)
        if sum(times[question] > 1 for question in own) > _MOST_SHARED * len(own)
    ]
    reasons = [
        f"Items were grouped by {quoted(log.cluster)}, as the log's standard error is."
        for log in logs
        if log.cluster
    ]
    if not (sharing or reasons):
        return None
    clusters = [label for log in logs for label in _declared(log)]
    if not sharing:
        return clusters, reasons
    reasons.append(
        f"Some tasks ask the same questions ({listing(sharing, 4)}), and n counts each once."
    )
    return _joined(clusters, [question for own in questions for question in own]), reasons


def _declared(log: Log) -> list[str]:
    """Name each item's cluster within its task. Without any, an item is its own."""
    labels = []
    for _, fields in log.items:
        label = fields["metadata"].get(log.cluster) if log.cluster else fields["item"]
        if label is None:
            raise Refusal(
                f"{log.file.name} clusters its items by {quoted(log.cluster)}, but item "
                f"{quoted(fields['item'])} has no text or number there. Add it to its metadata."
            )
        labels.append(f"{log.task}/{label}")
    return labels


def _questions(log: Log) -> list[str]:
    """Return a key for each item that no other item of its task has."""
    seen, keys = Counter[object](), {}
    for line, fields in sorted(log.items, key=lambda item: str(item[1]["item"])):
        seen[question := fields["doc_hash"] or log.task] += 1
        keys[line] = f"{question} {seen[question]}"
    return [keys[line] for line, _ in log.items]


def _joined(clusters: list[str], questions: list[str]) -> list[str]:
    """Merge the clusters that have a question in common, under the first of their names."""
    from scipy import sparse  # slow to import, and seldom needed

    codes, names = pd.factorize(np.array(clusters, object), sort=True)
    asked = len(names) + pd.factorize(np.array(questions, object))[0]
    links = sparse.coo_array((np.ones(len(codes)), (codes, asked)), shape=(asked.max() + 1,) * 2)
    parts = sparse.csgraph.connected_components(links, directed=False)[1]
    return list(names[np.unique(parts, return_index=True)[1][parts[codes]]])
