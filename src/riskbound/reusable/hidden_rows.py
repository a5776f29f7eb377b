"""The hidden rows: their targets, ids and independent units, and the losses of predictions.

Once they are stored, no error or digest here depends on a target, or on the order of the rows,
which may be sorted by target.
"""

import hashlib
import heapq
import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from riskbound._base.inputs import Codes, Floats, Vector, as_column, as_numbers, factorise
from riskbound._base.labels import Key, class_key
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import list_some
from riskbound.evaluation.mean_loss import MeanLoss
from riskbound.evaluation.strays import count_labels, refuse_stray_truth

_WHOLE, _REAL = "<u4", "<f8"


@dataclass(frozen=True)
class ClassRules:
    """All that submitters may know of the classes: any that were declared, and their type."""

    declared: list[Key] | None
    kind: str
    is_exact: bool

    @classmethod
    def of(cls, y_true: Vector, labels: Sequence[Any] | None) -> Self:
        """Check the true classes. These messages are for whoever holds the labels."""
        seen, codes = factorise(y_true)
        if labels is None:
            keys = [class_key(value) for value in seen]
            _refuse_fractions(keys, "The labels", Message("For regression, give {cap}."))
            spellings: dict[Key, Any] = {}
            for key, value in zip(keys, seen, strict=True):
                if (twin := spellings.setdefault(key, value)) is not value:
                    raise Refusal(
                        f"{twin!r} and {value!r} look like one class written in two ways. Write it "
                        "one way; or, if they differ, declare all the classes."
                    )
            refuse_stray_truth(count_labels(seen, codes), [], [])
            return cls(None, _kind(keys), is_exact=False)
        given = as_column(labels, "labels").tolist()
        is_exact = len({class_key(label) for label in given}) < len(given)
        keys = [class_key(label, is_exact) for label in given]
        if len(known := set(keys)) < len(keys):
            raise Refusal(f"Declare each class once, not {list_some(given)}.")
        if others := [value for value in seen if class_key(value, is_exact) not in known]:
            raise Refusal(f"Some rows have a class that was not declared: {list_some(others)}.")
        return cls(keys, _kind(keys), is_exact)

    def encode(self, column: Vector) -> tuple[list[Key], Codes]:
        """Return a column's own distinct classes, in a fixed order, and each row's among them."""
        values, codes = factorise(column)
        keys = [class_key(value, self.is_exact) for value in values]
        distinct = sorted(set(keys), key=repr)
        position = {key: at for at, key in enumerate(distinct)}
        return distinct, np.array([position[key] for key in keys])[codes]

    def check(self, predicted: list[Key]) -> list[str]:
        """Refuse predictions that cannot be meant, and return remarks on doubtful ones."""
        known = set(self.declared or ())
        others = [key for key in predicted if key not in known]
        _refuse_fractions(others, "The predictions", "Submit classes, not probabilities.")
        if self.declared is None:
            if {self.kind, _kind(predicted)} == {"numbers", "text"}:
                raise Refusal(
                    f"This holdout's classes are {self.kind}, but the predictions are "
                    f"{list_some(predicted)}. Write them as in the labels."
                )
            return []
        if len(others) == len(predicted):
            raise Refusal(
                f"The predictions ({list_some(predicted)}) are none of this holdout's classes "
                f"({list_some(self.declared, 20)}). Write them the same way."
            )
        remark = f"Predictions of {list_some(others)} are no declared class, and count as errors."
        return [remark] if others else []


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


def _kind(keys: list[Key]) -> str:
    are_text = {isinstance(key, str) for key in keys}
    return "mixed" if len(are_text) > 1 else "text" if True in are_text else "numbers"


def _refuse_fractions(keys: list[Key], what: str, fix: str) -> None:
    if fractions := [key for key in keys if isinstance(key, float)]:
        raise Refusal(
            f"{what} have values such as {fractions[0]:g}, which do not look like classes.",
            "{fix} Classes like that must be declared with {labels} when the holdout is created.",
            fix=fix,
        )
