"""Recount a search's claims: test its saved model again, or else repeat its seeded fits."""

import inspect
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.utils import get_tags

from riskbound._base.words import listing
from riskbound.auto.learning import count_jobs, quiet_candidates
from riskbound.auto.presets import find_recipe
from riskbound.auto.recount import CannotRecount, differences, other_data, rebuilt
from riskbound.auto.recount_rows import is_classification, read_again
from riskbound.certificate import Certificate
from riskbound.certificate.assumptions import FROM_SAME_PERIOD, SAME_PERIOD
from riskbound.certificate.trail import SEARCH, SETTLED, WINNERS_METHOD, WINNERS_SHARE, is_described
from riskbound.fitting import Scores
from riskbound.methods.privacy import Privacy
from riskbound.models.decider import Decider
from riskbound.search import CertifiedSearch
from riskbound.search.arguments import pose
from riskbound.selection.candidates import Space, parts_of, split_pipeline
from riskbound.selection.kinds import TableShape
from riskbound.selection.routing import Routed
from riskbound.selection.strategy import Strategy
from riskbound.selection.trials import Choice, Trials
from riskbound.storage.run import Run

_OPTIONS = inspect.signature(CertifiedSearch).parameters  # fit's own extras change no count
_LEAST_DELTA = 1e-8  # below this, a confidence level has too few digits to stand for it


@dataclass(frozen=True)
class _Saved(Strategy):
    """Answer each request for a winner with the next of the saved models."""

    models: Iterator[Any]

    def choose(self, space: Space, trials: Trials) -> Choice:
        nothing = np.zeros((len(space.candidates), 1))
        choice = trials.fit_best(Scores(nothing, nothing, nothing, [None] * len(nothing)))
        return replace(choice, model=next(self.models))


def recount_search(run: Run, data: Any) -> list[str]:
    """Return what is wrong with a run, given its rows: with the rows, or else with the claims."""
    stored, (rows, sha256, ending) = run.certificate, read_again(run, data)
    if problems := [*other_data(stored, sha256, len(rows["y"]))]:
        return problems
    ending = FROM_SAME_PERIOD * stored.assumes(SAME_PERIOD) + ending  # a search adds neither here
    if not stored.scope.casefold().endswith(ending.casefold()):
        return [f"The certificate says {stored.scope!r}, and leaves out {ending.strip()!r}."]
    run = replace(run, certificate=stored.amended(scope=stored.scope[: -len(ending) or None]))
    given = data if isinstance(data, Mapping) else {}
    options = _options(stored, {name: each for name, each in given.items() if name in _OPTIONS})
    with quiet_candidates():
        found = _test_saved(run, options, rows)
        return _repeat(run, options, rows) if found is None else found


def _options(stored: Certificate, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return the search's options, with each default replaced by the value that it took."""
    recorded = {n: each for n, each in stored.trail[SEARCH]["options"].items() if n not in given}
    is_alone = "estimator" not in given and WINNERS_METHOD in stored.trail
    if is_alone and is_described(recorded.get("method")):
        recorded["method"] = stored.trail[WINNERS_METHOD]
    options = rebuilt(recorded) | dict(given)
    method = options["method"] = clone(options["method"])
    for name, value in rebuilt(stored.trail.get(SETTLED, {})).items():
        if name in method.get_params():
            method.set_params(**{name: value})
        else:
            options[name] = value
    seed = stored.provenance["seed"]
    # The checks on the rows passed when the run was made, and no count depends on them.
    return options | {"random_state": seed, "independent": True, "progress": False}


def _test_saved(run: Run, options: dict[str, Any], rows: dict[str, Any]) -> list[str] | None:
    """Count the saved model's losses; or return None, if the claims come out of the fitting."""
    stored, method = run.certificate, options["method"]
    stand_in = DummyClassifier() if is_classification(run) else DummyRegressor()
    options = options | {"estimator": stand_in, "param_grid": {"constant": [None]}}
    if isinstance(method, Privacy):
        problem = pose(CertifiedSearch(**options), routed=Routed({}), **rows)
        claim = method.recount(problem, run.model, stored.claims[0])
        return _unless_random([*differences(stored, replace(stored, claims=(claim,)))], [run.model])
    if (models := method.models_tested(run.model)) is None:
        return None
    method.may_reseed = False  # the seed that was used is on record
    seed = stored.provenance.get("split_seed", options["random_state"])
    options |= {"cv": _Saved(iter(models)), "random_state": seed}
    search = CertifiedSearch(**options)._fit(fit_params={}, **rows)  # whatever its verdicts
    problems = _unless_random([*differences(stored, search.certificate_)], models)
    if isinstance(run.model, Decider) and run.model.cut is not None:
        saved, found = run.model.cut, search.best_estimator_.cut
        if not math.isclose(saved, found, rel_tol=1e-6):
            problems.insert(0, f"The saved model decides at {saved!r}; these rows give {found!r}.")
    return problems


def _unless_random(problems: list[str], tested: Sequence[Any]) -> list[str]:
    """Another count is no fault of a run whose models draw their predictions without a seed."""
    drawing = (part for part in parts_of(list(tested)) if hasattr(part, "predict_distribution"))
    if problems and any(get_tags(part).non_deterministic for part in drawing):
        raise CannotRecount("the model predicts at random, so its losses differ every time.")
    return problems


def _repeat(run: Run, options: dict[str, Any], rows: dict[str, Any]) -> list[str]:
    """Fit and bound again. Every choice is seeded, so the same model and claim must come out."""
    stored, call = run.certificate, run.certificate.trail["call"]
    options = options | {"require": None}  # their metrics are listed, and verdicts judged apart
    if "estimator" in options:
        drawn = {"n_iter": call["options"].get("n_iter")}
        search = CertifiedSearch(**drawn | options).fit(**rows)
    elif call["function"] == CertifiedSearch.__name__ or call["options"].get("estimator"):
        search = _fit_winner(run, options, rows)
    else:  # select or survey, whose candidates follow from the table's shape
        shape = TableShape.of(rows["X"], rows["y"], is_classification=is_classification(run))
        recipe = find_recipe(call["options"].get("method", stored.method), shape)
        recipe = replace(recipe, method=options.pop("method"))
        search = recipe.search(**options, n_jobs=count_jobs(None, shape.n_rows)).fit(**rows)
    problems = [*differences(stored, search.certificate_)]
    if not _predict_alike(search.best_estimator_, run.model, rows["X"]):
        problems.insert(0, "The saved model is not the one that these rows give.")
    then, now = (each.provenance["versions"] for each in (stored, search.certificate_))
    if problems and (others := [f"{n} {then[n]}" for n in now if then[n] != now[n]]):
        raise CannotRecount(
            f"the fits come out otherwise here, and the run was made with {listing(others)}. "
            "Recount it with those versions."
        )
    return problems


def _fit_winner(run: Run, options: dict[str, Any], rows: dict[str, Any]) -> CertifiedSearch:
    """Fit and bound the winner alone, at the share of the budget that it had."""
    method, share = options["method"], run.certificate.trail.get(WINNERS_SHARE, 0)
    _, (_, final) = split_pipeline(run.model)
    is_fallback = isinstance(final, DummyClassifier | DummyRegressor)  # it was no candidate
    if method.repeats_from_model and share >= _LEAST_DELTA and not is_fallback:
        options["confidence_level"] = 1 - share
        method.set_params(prior=None)
        search = CertifiedSearch(clone(run.model), **options).fit(**rows)
        # Unless rows were set aside for the sake of another candidate.
        if search.set_aside_indices_.size or run.certificate.claims[0].n >= len(rows["y"]):
            return search
    raise CannotRecount(
        f"this {method.name} bound comes out of fitting candidates that a run does not store. "
        "From Python, add the search's 'estimator' and 'param_grid' to data."
    )


def _predict_alike(first: Any, second: Any, X: Any) -> bool:
    pairs = zip(_outputs(first, X), _outputs(second, X), strict=False)
    return all(
        np.shape(ours) == np.shape(theirs)
        and (np.allclose if np.asarray(ours).dtype.kind == "f" else np.array_equal)(ours, theirs)
        for ours, theirs in pairs
    )


def _outputs(model: Any, X: Any) -> tuple[Any, ...]:
    """Return the predictions; or, if they are drawn at random, their distribution."""
    transformers, (_, final) = split_pipeline(model)
    for _, step in transformers:
        X = step.transform(X)
    return (
        final.predict_distribution(X)
        if hasattr(final, "predict_distribution")
        else (final.predict(X),)
    )
