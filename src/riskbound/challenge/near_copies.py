"""Rows that lie far nearer to a few others than the spacing of the rest allows."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from riskbound._base.inputs import Floats, Rows
from riskbound._base.refusal import Message, Option, Refusal
from riskbound.challenge.copies import number_rows
from riskbound.challenge.examined import Examined
from riskbound.challenge.probe import MOST_ROWS, Suspect

_NEIGHBOURS, _MOST_RELATIVES, _SCREENED, _ANCHORS = 32, 256, 120, 500
_CELLS_AT_ONCE, _MANY_FLAGS = 8_000_000, 10
_FEWEST_SHARE, _FEWEST_UNITS, _UNITS_PER_CLASS = 0.12, 10, 4
_BY_CHANCE = 1e-3
# How much nearer relatives are than the next row. The shells of a lattice give 0.71.
_NEARER, _NEARER_ON_A_LATTICE, _NEARER_IF_MANY = 0.85, 0.68, 0.3


def near_copies(table: Examined) -> Iterator[Suspect]:
    """Suspect tight clusters of a few rows, such as a patient's visits.

    Around an independent row in D dimensions, ``(d[k] / d[k + 1]) ** (k D)`` is uniform for the
    distances d to its neighbours. A tiny value is a gap, and the rows before it are relatives.
    """
    columns = _measured(table)
    distinct = number_rows(table, columns)
    firsts, (places, sources) = np.unique(distinct, return_index=True)[1], table.places
    places = places[np.ix_(firsts, np.isin(sources, columns))]
    if len(firsts) < 3 * _FEWEST_UNITS or not places.shape[1]:
        return
    anchors = np.random.default_rng(0).permutation(len(firsts))
    neighbours, distances = _nearest(places, anchors[:_SCREENED])
    if table.is_classification and table.words is None:
        _refuse_interpolated(places, table.y[firsts], anchors[:_SCREENED], neighbours)
    n_varied = sum(table.codes[at].max() > min(50, table.n_rows / 4) for at in columns)
    nearer = _NEARER if n_varied >= max(20, len(columns) / 2) else _NEARER_ON_A_LATTICE
    if np.mean(_count_relatives(distances, nearer) > 0) < _FEWEST_SHARE:
        return
    anchors = anchors if len(firsts) <= MOST_ROWS else anchors[:_ANCHORS]
    neighbours, distances = _nearest(places, anchors)
    counts = _count_relatives(distances, nearer)
    is_linked = np.arange(neighbours.shape[1]) < counts[:, None]
    links = (np.repeat(anchors, counts), neighbours[is_linked])
    graph = sparse.coo_array((np.ones(len(links[0])), links), (len(firsts), len(firsts)))
    units = connected_components(graph, directed=False)[1]
    # Clusters that are few, or about as few as the classes, are what a model is meant to learn.
    n_classes = table.y.max() + 1 if table.is_classification else 0
    if len(np.unique(units[links[0]])) < max(_FEWEST_UNITS, _UNITS_PER_CLASS * n_classes):
        return
    is_anchor = np.isin(np.arange(len(firsts)), anchors)
    units[~is_anchor & ~np.isin(np.arange(len(firsts)), links[1])] = -1
    is_first = firsts[distinct] == np.arange(table.n_rows)  # ties are another check's
    yield Suspect(
        sign=f"About {np.mean(counts > 0):.0%} of the rows have near copies.",
        kept="near copies are kept together",
        fix=Message(
            "If they share a source, such as a patient, name it with {groups}; if they follow "
            "each other in time, pass {time}."
        ),
        units=np.where(is_first, units[distinct], -1),
        scored=is_anchor[distinct],
        gross=0.12,
        is_guessed=True,
    )


def _measured(table: Examined) -> list[int]:
    """Return the columns to measure distance in.

    A few categories or flags split independent rows into tight clusters too, so they count only
    if two rows differ in many of them.
    """
    flags = [at for at in table.describing if at in table.texts or table.codes[at].max() < 2]
    n_differing = sum(
        1 - np.square(np.bincount(table.codes[at]) / table.n_rows).sum() for at in flags
    )
    return [at for at in table.describing if at not in flags or n_differing >= _MANY_FLAGS]


def _nearest(places: Floats, anchors: Rows) -> tuple[Rows, Floats]:
    """Return the anchors' nearest other rows, and the distances to them, nearest first."""
    count = min(_MOST_RELATIVES, len(places) // 4)
    lengths, found = np.einsum("ij,ij->i", places, places), []
    for part in np.array_split(anchors, 1 + len(anchors) * len(places) // _CELLS_AT_ONCE):
        rough = lengths - 2 * places[part] @ places.T
        rough[np.arange(len(part)), part] = np.inf
        near = np.argpartition(rough, count, axis=1)[:, :count]
        found.append((near, np.take_along_axis(rough, near, 1) + lengths[part, None]))
    neighbours, squares = _in_order(*map(np.concatenate, zip(*found, strict=True)))
    distances = np.sqrt(np.maximum(squares, 0))
    # The rough distances have too few digits for the nearest.
    closest = places[neighbours[:, :_NEIGHBOURS]]
    distances[:, :_NEIGHBOURS] = np.linalg.norm(closest - places[anchors, None], axis=2)
    return _in_order(neighbours, distances)


def _in_order(neighbours: Rows, distances: Floats) -> tuple[Rows, Floats]:
    order = np.argsort(distances, axis=1)
    return np.take_along_axis(neighbours, order, 1), np.take_along_axis(distances, order, 1)


def _count_relatives(distances: Floats, nearer: float) -> Rows:
    """Return, for each anchor, how many neighbours come before a gap; 0 if there is none."""
    every = np.diff(np.log(np.maximum(distances, 1e-6)), axis=1)
    steps = every[:, : _NEIGHBOURS - 1]
    gaps = steps * np.arange(1, steps.shape[1] + 1)
    # The gaps are exponential with mean 1 / D. The widest in each row may be the one looked for.
    usual = np.sort(gaps, axis=1)[:, :-1].mean() / (
        1 - (np.log(gaps.shape[1]) + 0.58) / gaps.shape[1]
    )
    is_gap = every > -np.log(_NEARER_IF_MANY)
    is_gap[:, : _NEIGHBOURS - 1] = (gaps > -np.log(_BY_CHANCE) * usual) & (steps > -np.log(nearer))
    return np.where(is_gap.any(axis=1), np.argmax(every * is_gap, axis=1) + 1, 0)


def _refuse_interpolated(places: Floats, y: Rows, anchors: Rows, neighbours: Rows) -> None:
    """Refuse a class whose rows lie on lines between its other rows, while the others' do not."""
    arrows = (places[neighbours[:, :16]] - places[anchors, None]).astype(float)
    arrows /= np.maximum(np.linalg.norm(arrows, axis=2, keepdims=True), 1e-12)
    # In many dimensions rows hardly line up by chance, even roughly, as rounded ones do.
    slack = 0.02 if places.shape[1] >= 6 else 1e-4
    is_between = np.min(arrows @ arrows.transpose(0, 2, 1), axis=(1, 2)) < -1 + slack
    # On a lattice rows line up by themselves, and then so do the rows of every class.
    for label in np.unique(y[anchors[is_between]]):
        inside, outside = is_between[y[anchors] == label], is_between[y[anchors] != label]
        is_plain = [
            is_between[y[anchors] == other].mean() < 0.05
            for other in np.unique(y[anchors])
            if (y[anchors] == other).sum() >= 20
        ]
        if (
            inside.sum() >= 10
            and inside.mean() > 0.25
            and outside.size
            and any(is_plain)
            and _is_continuous(places[y == label])
        ):
            raise Refusal(
                f"About {inside.mean():.0%} of one class's rows lie on a straight line between two "
                "others, as rows made by SMOTE do. Testing on those says nothing about real rows.",
                "Pass the rows as they were drawn, and oversample only inside a pipeline; or, if "
                "they really are separate draws, pass {independent}.",
                independent=Option("independent", True),
            )


def _is_continuous(places: Floats) -> bool:
    """Say whether the rows fill three dimensions or more, off any lattice."""
    some = places[:: 1 + len(places) // 200]
    varied = [len(np.unique(column)) > min(20, len(some) / 2) for column in some.T]
    return sum(varied) >= 3 and np.linalg.matrix_rank(some - some.mean(axis=0), rtol=1e-2) >= 3
