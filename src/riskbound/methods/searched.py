"""An outcome whose single candidate was a searcher, retold as that searcher's own search."""

from dataclasses import replace

from riskbound.methods.method import Outcome
from riskbound.selection.problem import Problem, Scoring
from riskbound.selection.searchers import SearcherResults


def as_searched(problem: Problem, outcome: Outcome) -> tuple[Problem, Outcome]:
    """Put the searcher's candidates, scores and winner in the place of ours, if there was one."""
    if not problem.space.is_fixed or (searcher := outcome.attributes.get("searcher_")) is None:
        return problem, outcome
    found = SearcherResults.of(searcher)
    params = list(found.columns["params"])
    space = replace(problem.space, params=params, candidates=[outcome.model] * len(params))
    scoring = Scoring(getattr(searcher, "scoring", None), found.score_name, by_metric=False)
    adopted = ["refit_time_"] + ["scorer_"] * (problem.scoring.scoring is None)
    theirs = {name: getattr(searcher, name) for name in adopted if hasattr(searcher, name)}
    outcome = replace(
        outcome,
        results=found.columns,
        best_index=found.best_index,
        attributes=outcome.attributes | theirs,
    )
    return replace(problem, space=space, scoring=scoring), outcome
