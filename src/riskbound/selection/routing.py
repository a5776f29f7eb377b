"""Send the arguments of ``fit`` to the candidates, the scorers and the splitter."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from riskbound.fitting.sklearn_private import is_routing

_SCORER = "scorer_"


@dataclass(frozen=True)
class Routed:
    """The arguments for the candidates' ``fit``, for each scorer by name, and for ``split``."""

    fit: Mapping[str, Any]
    score: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    split: Mapping[str, Any] = field(default_factory=dict)

    @property
    def groups(self) -> Any:
        """Groups that are meant for some splitter. The guarantee must then count groups too."""
        both = {**self.fit, **self.split}
        return next((v for name, v in both.items() if name.split("__")[-1] == "groups"), None)

    @property
    def for_selection(self) -> dict[str, Any]:
        """All that goes to a scorer or to the splitter."""
        return {k: v for params in (*self.score.values(), self.split) for k, v in params.items()}


def make_router(search: Any, scorers: Mapping[str, Any]) -> MetadataRouter:
    """Return the routes of ``GridSearchCV``, and the search's own requests."""
    router = MetadataRouter(owner=search).add_self_request(search)
    router.add(estimator=search.estimator, method_mapping=_calls(fit="fit"))
    router.add(splitter=search.cv, method_mapping=_calls(fit="split"))
    scoring = _calls(fit="score", score="score")
    return router.add(method_mapping=scoring, **{_SCORER + k: v for k, v in scorers.items()})


def route(search: Any, method: str, params: Mapping[str, Any], **own: Any) -> Routed:
    """Route ``params`` as scikit-learn is set to. The search's ``own`` go only on request."""
    given = {name: value for name, value in own.items() if value is not None} | dict(params)
    if not is_routing() or not given:
        return Routed(params)
    routes = process_routing(search, method, **given)
    return Routed(
        fit=dict(routes["estimator"].get("fit", {})),
        score={
            name.removeprefix(_SCORER): dict(each["score"])
            for name, each in routes.items()
            if name.startswith(_SCORER) and each["score"]
        },
        split=dict(routes["splitter"].get("split", {})),
    )


def _calls(**callees: str) -> MethodMapping:
    mapping = MethodMapping()
    for caller, callee in callees.items():
        mapping.add(caller=caller, callee=callee)
    return mapping
