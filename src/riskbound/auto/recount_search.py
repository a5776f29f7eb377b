"""Recount a search's claims: the same search, with the saved model in place of its choice."""

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor

from riskbound._base.refusal import Refusal
from riskbound._base.words import listing
from riskbound.auto.learning import quiet_candidates, read_training_data
from riskbound.auto.recount import (
    CannotRecount,
    as_sources,
    by_argument,
    differences,
    other_data,
    rebuilt,
)
from riskbound.certificate import Certificate
from riskbound.certificate.hashing import hash_values
from riskbound.certificate.trail import SEARCH, SETTLED
from riskbound.fitting import Scores
from riskbound.fitting.rows import take_rows
from riskbound.sampling import make_design
from riskbound.search import CertifiedSearch
from riskbound.selection.candidates import Space
from riskbound.selection.strategy import Strategy
from riskbound.selection.training_rows import check_rows, check_target
from riskbound.selection.trials import Choice, Trials
from riskbound.storage.run import Run
from riskbound.tables import ReadOptions, as_table, read_new_rows, training_data

_COLUMNS = [*inspect.signature(CertifiedSearch.fit).parameters][1:]
_LEAST_DELTA = 1e-8  # below this, a confidence level has too few digits to stand for it


@dataclass(frozen=True)
class _Saved(Strategy):
    """Answer each request for a winner with the next of the saved models."""

    models: Iterator[Any]

    def choose(self, space: Space, trials: Trials) -> Choice:
        nothing = np.zeros((len(space.candidates), 1))
        choice = trials.fit_best(Scores(nothing, nothing, nothing, [None] * len(nothing)))
        return replace(choice, model=next(self.models))


def recount_search(run: Run, data: Any) -> Iterator[str]:
    """Yield what is wrong with a run, given its rows: first with the rows, then with the claims."""
    stored, trail = run.certificate, run.certificate.trail
    is_table = run.schema.get("target") is not None
    rows, sha256 = _read_table(run, data) if is_table else _read_arrays(run, data)
    if (share := trail.get("share_set_aside")) is not None:
        groups, seed = rows.get("groups"), stored.provenance["seed"]
        _, kept = make_design(len(rows["y"]), groups=groups, seed=seed).hold_out(share, "share")
        rows = {name: take_rows(each, kept) for name, each in rows.items()}
    if trail[SEARCH]["is_in_order"]:
        rows["time"] = np.arange(1, len(rows["y"]) + 1)
    if problems := [*other_data(stored, sha256 or _hash_rows(run, rows), len(rows["y"]))]:
        yield from problems
        return
    given = data if isinstance(data, Mapping) else {}
    options = _options(stored, {name: each for name, each in given.items() if name not in _COLUMNS})
    with quiet_candidates():
        if (models := options["method"].models_tested(run.model)) is not None:
            stand_in = DummyClassifier() if _is_classification(run) else DummyRegressor()
            options["cv"] = _Saved(iter(models))
            search = CertifiedSearch(stand_in, {"constant": [None]}, **options).fit(**rows)
        else:
            search = _fit_winner(run, options, rows)
            if not np.array_equal(search.predict(rows["X"]), run.model.predict(rows["X"])):
                yield "The saved model is not the one that these rows give."
    yield from differences(stored, search.certificate_)


def _options(stored: Certificate, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the search's options, with each default replaced by the value that it took."""
    if stored.provenance["data_sha256"] is None:
        raise CannotRecount("a private run records nothing by which to know its rows.")
    recorded = {n: each for n, each in stored.trail[SEARCH]["options"].items() if n not in given}
    options = rebuilt(recorded) | dict(given)
    method = options["method"] = clone(options["method"])
    for name, value in rebuilt(stored.trail.get(SETTLED, {})).items():
        if name in method.get_params():
            method.set_params(**{name: value})
        else:
            options[name] = value
    method.may_reseed = False  # the seed that was used is on record
    seed = stored.provenance.get("split_seed", stored.provenance["seed"])
    # The checks on the rows passed when the run was made, and no count depends on them.
    return options | {"random_state": seed, "independent": True, "progress": False}


def _fit_winner(run: Run, options: dict[str, Any], rows: dict[str, Any]) -> CertifiedSearch:
    """Fit and bound the winner alone, at the share of the budget that it had."""
    method, claim = options["method"], run.certificate.claims[0]
    if method.repeats_from_model and claim.delta >= _LEAST_DELTA:
        options["confidence_level"] = 1 - claim.delta
        method.set_params(prior=None)
        search = CertifiedSearch(clone(run.model), **options).fit(**rows)
        # Unless rows were set aside for the sake of another candidate.
        if search.set_aside_indices_.size or claim.n >= len(rows["y"]):
            return search
    raise CannotRecount(
        f"the data have the recorded hash, but the inputs of this {method.name} bound come out of "
        "its search. To check those, repeat the run with its recorded options."
    )


def _is_classification(run: Run) -> bool:
    return bool(is_classifier(run.model) or hasattr(run.model, "classes_"))


def _one_table(data: Any) -> Any:
    if len(sources := as_sources(data)) != 1:
        raise Refusal("This run was made from one table.", "Give {data} once.")
    return sources[0]


def _read_table(run: Run, data: Any) -> tuple[dict[str, Any], str | None]:
    """Read the table with those of the recorded options that reading takes."""
    call = run.certificate.trail["call"]
    (source,) = (by_argument(call, data)[name] for name in call["data"])
    taken = {
        n for f in (read_training_data, training_data) for n in inspect.signature(f).parameters
    }
    options = rebuilt({n: v for n, v in call["options"].items() if n in {*taken, "read_options"}})
    options["task"] = run.schema["task"]
    table = read_training_data(_one_table(source), options.pop("read_options"), **options)
    rows = {name: each for name in _COLUMNS if (each := getattr(table, name, None)) is not None}
    names = [entry["name"] for entry in run.schema["features"]]
    if sorted(names) == sorted(table.X.columns):
        rows["X"] = table.X[names]
    return rows, table.sha256


def _read_arrays(run: Run, data: Any) -> tuple[dict[str, Any], None]:
    """Take a search's own arguments; or a file, if its columns had names."""
    call = run.certificate.trail["call"]
    if isinstance(data, Mapping):
        return {n: each for n, each in by_argument(call, data).items() if n in _COLUMNS}, None
    names = {argument: name for argument, name in call["data"].items() if argument != "X"}
    if not (run.schema.get("names") and all(isinstance(name, str) for name in names.values())):
        raise Refusal(
            f"This run was made in Python from {listing(call['data'])}, whose columns have no "
            "names to find in a file. Give riskbound.verify those in a dict, as data."
        )
    table = as_table(_one_table(data), ReadOptions())
    rows: dict[str, Any] = {
        argument: table.labels(table.resolve(name)) for argument, name in names.items()
    }
    if "by" in rows:
        rows["by"] = {names["by"]: rows["by"]}
    rows["X"] = read_new_rows(table, run.schema).X
    return rows, None


def _hash_rows(run: Run, rows: Mapping[str, Any]) -> str:
    """Hash the rows as a search does."""
    X, y = check_rows(rows["X"], check_target(rows["y"], _is_classification(run)))
    design = make_design(len(y), groups=rows.get("groups"), time=rows.get("time"))
    return hash_values(X, y, design.column, rows.get("by"))
