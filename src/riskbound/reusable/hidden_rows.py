"""The hidden rows: their targets, ids and independent units, and the losses of predictions.

Once they are stored, no error or digest here depends on a target, or on the order of the rows,
which may be sorted by target.
"""

import hashlib
import heapq
import json
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from riskbound._base.inputs import Codes, Floats, Vector, as_column, as_numbers, factorise
from riskbound._base.refusal import Refusal
from riskbound._base.words import list_some
from riskbound.evaluation.mean_loss import MeanLoss
from riskbound.reusable.class_rules import ClassRules

_WHOLE, _REAL = "<u4", "<f8"


class Scored(NamedTuple):
    """One submission: a hash of its predictions, each unit's loss, and remarks on its form."""

    digest: bytes
    losses: Floats
    remarks: list[str]


def pack_rows(
    truth: Vector, rules: ClassRules | None, ids: Any, units: Codes | None
) -> dict[str, bytes]:
    """Return the rows as a ledger stores them. ``rules`` is None for regression."""
    if rules is None:
        packed = {"targets": as_numbers(truth, "y_true").astype(_REAL).tobytes()}
    else:
        classes, codes = rules.encode(truth)
        packed = {
            "classes": json.dumps(classes).encode(),
            "targets": codes.astype(_WHOLE).tobytes(),
        }
    if ids is not None:
        keys = _id_keys(as_column(ids, "ids", len(truth)).tolist())
        _refuse_repeats(keys)
        packed["ids"] = json.dumps(keys, separators=(",", ":")).encode()
    if units is not None:
        packed["units"] = units.astype(_WHOLE).tobytes()
    return packed


def number_units(groups: Any, n_rows: int, seed: int | None) -> Codes | None:
    """Number each row's unit from 0, at random if given a seed; None if that is its position."""
    if groups is None and seed is None:
        return None
    units = (
        np.arange(n_rows) if groups is None else factorise(as_column(groups, "groups", n_rows))[1]
    )
    return (
        units if seed is None else np.random.default_rng(seed).permutation(units.max() + 1)[units]
    )


class HiddenRows:
    """What :func:`pack_rows` stored, ready to score predictions."""

    def __init__(self, packed: Mapping[str, bytes], rules: ClassRules | None, loss: MeanLoss):
        self._packed, self._rules, self._loss = packed, rules, loss
        self._targets = np.frombuffer(packed["targets"], _REAL if rules is None else _WHOLE)

    def score(self, y_pred: Any, ids: Any) -> Scored:
        """Check predictions, put them in the stored order, and return their losses."""
        order = self._order(ids)
        predictions = as_column(y_pred, "y_pred", len(self._targets))
        if self._rules is None:
            values = as_numbers(predictions, "y_pred")[order] + 0.0  # one zero
            content, remarks = values.astype(_REAL).tobytes(), []
            losses = self._loss(self._targets, values)
        else:
            classes, codes = self._rules.encode(predictions)
            remarks, codes = self._rules.check(classes), codes[order]
            content = json.dumps(classes).encode() + codes.astype(_WHOLE).tobytes()
            as_target = np.array([self._class_codes.get(key, -1) for key in classes])
            losses = (as_target[codes] != self._targets).astype(float)
        if "units" in self._packed:
            units = np.frombuffer(self._packed["units"], _WHOLE)
            losses = np.bincount(units, losses) / np.bincount(units)
        return Scored(hashlib.sha256(content).digest(), losses, remarks)

    def _order(self, ids: Any) -> Codes | slice:
        """Return the submitted row that each stored row is."""
        if (ids is not None) != ("ids" in self._packed):
            raise Refusal(
                "This holdout joins rows by id. Give each prediction's in ids."
                if ids is None
                else "This holdout has no ids: it matches rows by position. Leave the ids out."
            )
        if ids is None or (given := as_column(ids, "ids").tolist()) == self._ids:
            return slice(None)
        if (order := _match_by_hash(self._ids, given)) is not None:
            return order
        keys = _id_keys(given)
        _refuse_repeats(keys)
        places = dict(zip(keys, range(len(keys)), strict=True))
        if places.keys() == (wanted := set(self._ids)):
            return np.array([places[key] for key in self._ids])
        faults = {
            "with no prediction": wanted - places.keys(),
            "not in the holdout": places.keys() - wanted,
        }
        listed = [
            f"{len(found):,} {fault} ({list_some(heapq.nsmallest(6, found))})"
            for fault, found in faults.items()
            if found
        ]
        raise Refusal(f"The ids do not match: {'; '.join(listed)}. Predict each row once.")

    @cached_property
    def _ids(self) -> list[str]:
        return list(json.loads(self._packed["ids"]))

    @cached_property
    def _class_codes(self) -> dict[Any, int]:
        return {key: at for at, key in enumerate(json.loads(self._packed["classes"]))}


def _match_by_hash(stored: list[str], given: list[Any]) -> Codes | None:
    """Join ids that are spelt exactly alike, several times quicker than a dict; else None."""
    if len(given) != len(stored) or not isinstance(given[0], str):
        return None
    ours, theirs = (np.fromiter(map(hash, ids), np.int64).argsort() for ids in (stored, given))
    order = np.empty(len(stored), np.intp)
    order[ours] = theirs
    return order if np.array(given, dtype=object)[order].tolist() == stored else None


def _id_keys(ids: list[Any]) -> list[str]:
    """Spell ids so that 17, 17.0 and " 17" are alike. Case and leading zeros count."""
    texts = map(str.strip, map(str, ids))
    return [t[:-2] if t[-2:] == ".0" and t[:-2].lstrip("-").isdigit() else t for t in texts]


def _refuse_repeats(keys: list[str]) -> None:
    if len(set(keys)) < len(keys):
        repeated = sorted(key for key, count in Counter(keys).items() if count > 1)
        raise Refusal(
            f"Some ids stand on more than one row: {list_some(repeated)}. Give each row its own "
            "id, and remove any copies."
        )
