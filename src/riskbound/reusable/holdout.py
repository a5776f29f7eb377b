"""A test set, and the ledger of all that it has been asked."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import UTC, datetime
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Self

from numpy.typing import ArrayLike

from riskbound._base.assumption import Assumption
from riskbound._base.formatting import format_level
from riskbound._base.inputs import as_column, check_seed
from riskbound._base.refusal import Message, Refusal
from riskbound._base.words import list_some
from riskbound.bounds.budget import Budget
from riskbound.certificate import Certificate, Claim, make_certificate
from riskbound.certificate.assumptions import ONE_LEDGER, UNSEEN_ROWS, from_sentences
from riskbound.evaluation.mean_loss import MeanLoss, mean_loss
from riskbound.evaluation.noise import Uniforms
from riskbound.metrics import default_metric, metric_named, name_metrics
from riskbound.metrics.metric import PredictionLoss
from riskbound.reusable.answers import Answer, Status, name_query
from riskbound.reusable.hidden_rows import ClassRules, HiddenRows, Scored, number_units, pack_rows
from riskbound.reusable.ledger import Ledger, Record, create_ledger, open_ledger
from riskbound.reusable.mechanisms import (
    MECHANISMS,
    BudgetSpentError,
    Query,
    Slices,
    Thresholdout,
    Union,
    choose_mechanism,
)
from riskbound.reusable.telling_ids import refuse_telling_ids
from riskbound.sampling import Grouped, Independent

_ONLY_ANSWERS = UNSEEN_ROWS.worded(
    "no submitted model owes anything to these rows but the ledger's answers: its makers never saw "
    "the labels, and used the inputs only to compute the predictions"
)
_JOINTLY = "It holds together with every other answer of this holdout, so any may be picked."


class ReusableHoldout:
    """A test set that a team can query again and again, with every answer certified.

    All certificates from one holdout hold together, however each model was chosen from the
    earlier answers. The labels and the ledger of queries are in one SQLite file, and whoever can
    read that file can read the labels. Make one with :meth:`create`, and use it with :meth:`open`.

    Attributes
    ----------
    path : Path
    settings : dict
        All that was fixed at creation. It holds no secret.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     holdout = ReusableHoldout.create(f"{folder}/test.db", [0, 1] * 500)
    ...     good = holdout.submit([0, 1] * 450 + [1, 0] * 50)
    ...     worse = holdout.submit([1] * 1000)
    >>> good.estimate, round(good.certificate["error"].upper, 4), worse.certificate
    (0.1, 0.1304, None)
    """

    def __init__(self, path: str | PathLike[str], *, generator: Uniforms | None = None) -> None:
        self.path, self._generator = Path(path).expanduser().absolute(), generator
        with open_ledger(self.path) as ledger:
            self.settings = ledger.settings()
        self._mechanism = MECHANISMS[self.settings["mechanism"]](
            **_facts(self.settings), **self.settings["mechanism_settings"]
        )
        self._rows: HiddenRows | None = None

    @classmethod
    def open(cls, path: str | PathLike[str], *, generator: Uniforms | None = None) -> Self:
        """Open a ledger. ``generator`` is for tests, in place of the system's randomness."""
        return cls(path, generator=generator)

    @classmethod
    def create(
        cls,
        path: str | PathLike[str],
        y_true: ArrayLike,
        mechanism: str = "ladder",
        *,
        n_queries: int | None = None,
        confidence_level: float = 0.95,
        ids: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        labels: Sequence[Any] | None = None,
        metric: str | None = None,
        cap: float | None = None,
        n_levels: int | None = None,
        n_overfits: int | None = None,
        threshold: float | None = None,
        noise: float | None = None,
        id_column: str | None = None,
        assumptions: Sequence[str] = (),
        random_state: int = 0,
        generator: Uniforms | None = None,
    ) -> Self:
        """Write a new ledger, readable by its owner only. No setting can be changed later.

        Parameters
        ----------
        path : path
            It must not exist.
        y_true : array of shape (n_rows,)
        mechanism : {"ladder", "union", "split", "thresholdout"}
        n_queries : int, optional
            The query budget. By default none for the ladder, 10 for split, and otherwise 100.
        confidence_level : float
            The probability that all answers ever given hold together.
        ids : array of shape (n_rows,), optional
            Rows are then joined by id, not by position.
        groups : array of shape (n_rows,), optional
            The independent unit of each row, such as a patient.
        labels : list, optional
            The classes, made public so that a misspelt prediction can be pointed out.
        metric : {"error", "accuracy", "capped_mae", "capped_mse"}, optional
            By default ``"error"``, or ``"capped_mae"`` given a ``cap``.
        cap : float, optional
            On each row's regression loss. Choose it without looking at these rows.
        n_levels : int, default 100
            The ladder rounds scores to this many steps.
        n_overfits, threshold, noise : optional
            Thresholdout's B (10), T and sigma; the last two as shares of the loss's range.
        id_column : str, optional
            The column in which the command line will look for ids.
        assumptions : list of str
            More for every certificate to state.
        random_state : int
            Seeds the slices of split. It never seeds noise.
        generator : optional
            As for :meth:`open`.
        """
        truth, seed = as_column(y_true, "y_true"), check_seed(random_state)
        metric = metric or default_metric(is_regression=cap is not None).name
        if not isinstance(entry := metric_named(metric), PredictionLoss):
            able = name_metrics(lambda each: isinstance(each, PredictionLoss))
            raise Refusal(f"A reusable holdout certifies one of {able}, not {metric!r}.")
        if (labels if entry.needs_cap else cap) is not None:
            raise Refusal("A cap is for regression, and labels are for classes. Leave one out.")
        rules = None if entry.needs_cap else ClassRules.of(truth, labels)
        refuse_telling_ids(truth, ids, groups, is_regression=rules is None)
        units = number_units(groups, len(truth), seed if mechanism == Slices.name else None)
        settings = {
            "ledger_id": uuid.uuid4().hex,
            "created": _now(),
            "confidence_level": confidence_level,
            "metric": metric,
            "cap": None if cap is None else float(cap),
            "n_rows": len(truth),
            "n_groups": None if groups is None or units is None else int(units.max()) + 1,
            "has_ids": ids is not None,
            "id_column": id_column,
            "classes": rules and asdict(rules),
            "seed": seed if mechanism == Slices.name else None,
            "assumptions": [assumptions] if isinstance(assumptions, str) else list(assumptions),
        }
        given = {
            "n_queries": n_queries,
            "n_levels": n_levels,
            "n_overfits": n_overfits,
            "threshold": threshold,
            "noise": noise,
        }
        chosen = choose_mechanism(mechanism, given, **_facts(settings))
        settings |= {"mechanism": chosen.name, "mechanism_settings": chosen.settings()}
        settings["confidence_level"] = float(confidence_level)
        file = Path(path).expanduser().absolute()
        create_ledger(file, settings, pack_rows(truth, rules, ids, units))
        return cls(file, generator=generator)

    def submit(
        self,
        y_pred: ArrayLike,
        *,
        train_error: float | None = None,
        ids: ArrayLike | None = None,
        name: str | None = None,
    ) -> Answer:
        """Ask about one model. The query is on disk before its answer is returned.

        Predictions that were submitted before get their recorded answer, and cost nothing. So do
        those that are refused. For a ``union`` holdout this is a batch of one, which closes it.

        Parameters
        ----------
        y_pred : array of shape (n_rows,)
        train_error : float, optional
            Your own estimate of the error, or of the capped loss. Only Thresholdout uses it.
        ids : array of shape (n_rows,), optional
            Needed if the holdout was created with ids.
        name : str, optional
            For the history.

        Raises
        ------
        BudgetSpentError
        """
        if isinstance(y_pred, Mapping):
            raise Refusal("submit takes one model's predictions. Give several to submit_batch.")
        train_loss = self._train_loss(train_error)
        return self._ask([(name, self._hidden_rows().score(y_pred, ids))], train_loss)[0]

    def submit_batch(
        self, predictions: Mapping[str, ArrayLike], *, ids: Any = None
    ) -> dict[str, Answer]:
        """Give a ``union`` holdout all its models, by name. It answers them together, and closes.

        ``ids`` is one array for all the models, or a dict with an array for each name.
        """
        if not isinstance(self._mechanism, Union):
            raise Refusal(f"A {self._mechanism.name} holdout takes one model at a time: submit.")
        if not isinstance(predictions, Mapping) or not predictions:
            raise Refusal("Give the batch as a dict from each model's name to its predictions.")
        if len(predictions) > self._mechanism.n_queries:
            raise Refusal(
                f"The batch has {len(predictions):,} models, but this holdout takes at most "
                f"{self._mechanism.n_queries:,}. Leave some out."
            )
        rows, batch = self._hidden_rows(), []
        for name, y_pred in predictions.items():
            try:
                own_ids = ids.get(name) if isinstance(ids, Mapping) else ids
                batch.append((name, rows.score(y_pred, own_ids)))
            except ValueError as error:
                raise Refusal(Message.of(f"{name}: ", error)) from None
        return dict(zip(predictions, self._ask(batch, None), strict=True))

    def status(self) -> Status:
        """Return every answer so far, and the budget left."""
        with open_ledger(self.path) as ledger:
            records = self._same(ledger).records()
        mechanism, last = self._mechanism, records[-1] if records else None
        n_overfits = mechanism.settings().get("n_overfits")
        return Status(
            mechanism=mechanism.name,
            settings=mechanism.settings(),
            confidence_level=self.settings["confidence_level"],
            n_rows=self.settings["n_rows"],
            history=tuple(map(self._answer, records)),
            queries_left=mechanism.queries_left(last),
            overfits_left=n_overfits and n_overfits - (last.n_hits if last else 0),
        )

    def queries_left(self) -> int | None:
        """Return how many more queries may be asked; None for no limit."""
        with open_ledger(self.path) as ledger:
            return self._mechanism.queries_left(self._same(ledger).last())

    def outlook(self, error: float | None = None) -> dict[str, Claim]:
        """Return the claims to expect, by situation, beside that of a test set used only once.

        ``error`` is the error, or capped loss, to suppose; by default a tenth of its range. This
        reads no label and spends no query.
        """
        mechanism = self._mechanism
        mean = 0.1 if error is None else self._as_share(error, "The error to expect")
        claims = {when: mechanism.claim(each) for when, each in mechanism.examples(mean).items()}
        once = mechanism.plain_claim(mean * mechanism.n, mechanism.n, mechanism.budget)
        found = {when: claim for when, claim in claims.items() if claim}
        return found | {"for comparison: a test set used only once": once}

    def describe(self) -> str:
        """Say what this holdout reveals, and on what terms."""
        mechanism, n_groups = self._mechanism, self.settings["n_groups"]
        grouping = f" in {n_groups:,} groups" if n_groups else ""
        size = f"{self.settings['n_rows']:,} rows{grouping}"
        opening = f"A holdout of {size}. Its mechanism, {mechanism.name}, {mechanism.summary}."
        terms = [f"confidence {format_level(self.settings['confidence_level'])}"]
        for setting, value in mechanism.settings().items():
            terms.append(f"{setting.removeprefix('n_')} {'unlimited' if value is None else value}")
        if classes := self.settings["classes"]:
            declared = classes["declared"]
            terms.append(f"classes {list_some(declared, 20) if declared else 'not declared'}")
        return "\n".join([opening, f"Settings: {'; '.join(terms)}.", *mechanism.remarks()])

    def __repr__(self) -> str:
        return f"ReusableHoldout.open({str(self.path)!r})"

    def _ask(
        self, batch: Sequence[tuple[str | None, Scored]], train_loss: float | None
    ) -> list[Answer]:
        mechanism, found = self._mechanism, []
        with open_ledger(self.path, write=True) as ledger:
            before = last = self._same(ledger).last()
            for name, (digest, losses, remarks) in batch:
                name = None if name is None else str(name)
                # Within a batch, models that agree on these rows each have their own claim.
                if before and (earlier := ledger.find(digest, name)):
                    found.append((earlier, True, remarks))
                    continue
                if before and mechanism.queries_left(before) == 0:
                    raise BudgetSpentError(
                        f"This holdout is spent: {mechanism.why_spent(before)}. Its answers still "
                        "hold. New models need new rows: a second ledger for these would void them."
                    )
                number, n_hits = (last.number + 1, last.n_hits) if last else (1, 0)
                query = Query(number, losses, last, len(batch), train_loss, self._generator)
                value, is_hit, state = mechanism.step(query)
                last = Record(number, _now(), name, digest, value, is_hit, n_hits + is_hit, state)
                ledger.add(last)
                found.append((last, False, remarks))
        return [self._answer(*each) for each in found]

    def _answer(
        self, record: Record, is_repeat: bool = False, remarks: Sequence[str] = ()
    ) -> Answer:
        claim, certificate = self._mechanism.claim(record), None
        if claim is not None:
            certificate = self._certificate(claim, name_query(record.number, record.name))
        return Answer(
            query=record.number,
            name=record.name,
            submitted=record.submitted,
            verdict=self._mechanism.verdict(record),
            certificate=certificate,
            is_repeat=is_repeat,
            remarks=(*remarks, *self._mechanism.advice(record)),
        )

    def _certificate(self, claim: Claim, query: str) -> Certificate:
        settings, classes = self.settings, self.settings["classes"]
        assumptions = [(Grouped if settings["n_groups"] else Independent).assumption]
        assumptions += [_ONLY_ANSWERS, ONE_LEDGER, *from_sentences(settings["assumptions"])]
        if classes and classes["declared"] is None:
            assumptions.append(
                Assumption(f"the type of the classes ({classes['kind']}) was known beforehand")
            )
        options = {name: each for name, each in settings.items() if name != "assumptions"}
        return make_certificate(
            [claim],
            n_rows=settings["n_rows"],
            seed=settings["seed"],
            confidence_level=settings["confidence_level"],
            method=f"reusable holdout ({self._mechanism.name})",
            subject=f"the model submitted as {query}",
            assumptions=assumptions,
            notes=(_JOINTLY, *self._mechanism.remarks()),
        ).amended(
            provenance={"ledger_id": settings["ledger_id"]},
            trail={"call": {"function": type(self).__name__, "data": {}, "options": options}},
        )

    def _hidden_rows(self) -> HiddenRows:
        if self._rows is None:
            rules = self.settings["classes"] and ClassRules(**self.settings["classes"])
            with open_ledger(self.path) as ledger:
                self._rows = HiddenRows(self._same(ledger).secrets(), rules, self._mechanism.loss)
        return self._rows

    def _same(self, ledger: Ledger) -> Ledger:
        if ledger.settings()["ledger_id"] != self.settings["ledger_id"]:
            raise Refusal(f"{self.path} is now another ledger than was opened. Open it again.")
        return ledger

    def _train_loss(self, train_error: float | None) -> float | None:
        if not isinstance(self._mechanism, Thresholdout):
            return None
        if train_error is None:
            raise Refusal(
                "Thresholdout compares the test error with your own estimate of it, from training "
                "or validation rows.",
                "Give that as {train_error}.",
            )
        return self._as_share(train_error, "The training error")

    def _as_share(self, error: float, name: str) -> float:
        most = max(self._mechanism.loss.scale)
        if not isinstance(error, Real) or not 0 <= error <= most:
            hint = " For 5% give 0.05." if most == 1 else ""
            raise Refusal(f"{name} must be a number from 0 to {most:g}, not {error!r}.{hint}")
        return float(error) / most


def _facts(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return what every mechanism is given."""
    loss: MeanLoss | None = mean_loss(settings["metric"], cap=settings["cap"])
    assert loss is not None
    return {
        "n": settings["n_groups"] or settings["n_rows"],
        "budget": Budget.from_confidence(settings["confidence_level"]),
        "loss": replace(loss, is_zero_one=False) if settings["n_groups"] else loss,
    }


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
