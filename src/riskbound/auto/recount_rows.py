"""Read a search's rows again, as its run records that they were read."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from riskbound._base.refusal import Refusal
from riskbound._base.words import listing
from riskbound.auto.learning import read_training_data, scope_ending
from riskbound.auto.recount import as_sources, by_argument, rebuilt
from riskbound.certificate.hashing import hash_values
from riskbound.certificate.trail import SEARCH
from riskbound.fitting.rows import take_rows
from riskbound.sampling import Design, make_design
from riskbound.search import CertifiedSearch
from riskbound.selection.training_rows import check_groups, check_rows, check_target
from riskbound.storage.run import Run
from riskbound.tables import ReadOptions, read_new_rows, training_data
from riskbound.tables.datasets.needs import ModelNeeds, columns_of_model
from riskbound.tables.files.frames import as_needed

_COLUMNS = [*inspect.signature(CertifiedSearch.fit).parameters][1:]


def read_again(run: Run, data: Any) -> tuple[dict[str, Any], str, str]:
    """Return the arguments of the search's ``fit``, their hash, and what they add to the scope."""
    trail, is_table = run.certificate.trail, run.schema.get("target") is not None
    rows, sha256, ending = (
        _read_table(run, data) if is_table else (_read_arrays(run, data), None, "")
    )
    if (share := trail.get("share_set_aside")) is not None:
        _, kept = _design(run, rows).hold_out(share, "share")
        rows = {name: take_rows(each, kept) for name, each in rows.items()}
    if trail[SEARCH]["is_in_order"]:
        rows["time"] = np.arange(1, len(rows["y"]) + 1)
    return rows, sha256 or _hash_rows(run, rows), ending


def is_classification(run: Run) -> bool:
    """Say whether a run's model predicts classes."""
    return bool(is_classifier(run.model) or hasattr(run.model, "classes_"))


def _one_table(data: Any) -> Any:
    if len(sources := as_sources(data)) != 1:
        raise Refusal("This run was made from one table.", "Give {data} once.")
    return sources[0]


def _read_table(run: Run, data: Any) -> tuple[dict[str, Any], str | None, str]:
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
    return rows, table.sha256, scope_ending(table)


def _read_arrays(run: Run, data: Any) -> dict[str, Any]:
    """Take a search's own arguments; or a file, if its columns had names."""
    call = run.certificate.trail["call"]
    if isinstance(data, Mapping):
        return {n: each for n, each in by_argument(call, data).items() if n in _COLUMNS}
    names = {argument: name for argument, name in call["data"].items() if argument != "X"}
    if not (run.schema.get("names") and all(isinstance(name, str) for name in names.values())):
        raise Refusal(
            f"This run was made in Python from {listing(call['data'])}, whose columns have no "
            "names to find in a file. Give riskbound.verify those in a dict, as data."
        )
    named = columns_of_model(run.schema)
    table = as_needed(_one_table(data), ReadOptions(), ModelNeeds([*named, *names.values()]))
    rows: dict[str, Any] = {
        argument: table.labels(table.resolve(name)) for argument, name in names.items()
    }
    if np.asarray(getattr(run.model, "classes_", ())).dtype == bool:
        rows["y"] = _with_booleans(rows["y"])
    if "by" in rows:
        rows["by"] = {names["by"]: _with_booleans(rows["by"])}
    rows["X"] = read_new_rows(table, run.schema).X
    return rows


def _with_booleans(labels: Any) -> Any:
    """Return a column of True and False as Python had it, and any other as it is."""
    words = np.char.lower(labels.astype(str))
    return words == "true" if np.isin(words, ("true", "false")).all() else labels


def _hash_rows(run: Run, rows: Mapping[str, Any]) -> str:
    """Hash the rows as a search does."""
    X, y = check_rows(rows["X"], check_target(rows["y"], is_classification(run)))
    return hash_values(X, y, _design(run, rows).column, rows.get("by"))


def _design(run: Run, rows: Mapping[str, Any]) -> Design:
    """Number the groups as a search does, since its splits and its hash depend on that."""
    n_rows, seed = len(rows["y"]), run.certificate.provenance["seed"]
    groups = check_groups(rows.get("groups"), n_rows)
    return make_design(n_rows, groups=groups, time=rows.get("time"), seed=seed)
