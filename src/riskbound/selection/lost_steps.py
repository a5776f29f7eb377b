"""Refuse a pipeline that would lose something when a method takes it apart."""

import re
from typing import Any

from sklearn.pipeline import Pipeline

from riskbound._base.refusal import HOLD_OUT, Option, Refusal

# Without samplers, it behaves as scikit-learn's does.
_LIKE_PIPELINE = ("imblearn.pipeline", "Pipeline")
# Python and scikit-learn put these in every subclass.
_GENERATED = re.compile(r"__dict__|__weakref__|__annotate\w*|set_\w+_request")


def refuse_lost_steps(candidate: Any, method: Option) -> None:
    """Raise unless ``split_pipeline`` keeps all that ``candidate`` does."""
    fields = {"method": method, "hold_out": HOLD_OUT}
    while isinstance(candidate, Pipeline):
        for name, step in candidate.steps[:-1]:
            is_transformer = hasattr(step, "transform") and not hasattr(step, "fit_resample")
            if step not in (None, "passthrough") and not is_transformer:
                raise Refusal(
                    f"The step {name!r} ({type(step).__name__}) is not a plain transformer.",
                    "{method} has no theorem for a step that adds, drops or changes training rows. "
                    "Take it out, or use {hold_out}, which runs it.",
                    **fields,
                )
        if own := _own_methods(type(candidate)):
            raise Refusal(
                f"{type(candidate).__name__} is a Pipeline with its own {', '.join(own)}.",
                "{method} fits the steps one by one, which would lose that. Pass a plain Pipeline, "
                "or use {hold_out}.",
                **fields,
            )
        candidate = candidate.steps[-1][1]


def _own_methods(kind: type) -> list[str]:
    names = {
        name
        for base in kind.__mro__
        if base not in Pipeline.__mro__ and (base.__module__, base.__name__) != _LIKE_PIPELINE
        for name, value in vars(base).items()
        if hasattr(value, "__get__") and not _GENERATED.fullmatch(name)
    }
    return sorted(names)
