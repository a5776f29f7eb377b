"""``certify_table`` at a threshold, given or to be chosen."""

import inspect
from typing import Any

from riskbound._base.refusal import Option, Refusal
from riskbound.certificate import Certificate
from riskbound.decisions.choose import choose_threshold as choose
from riskbound.evaluation.certify import certify


def check_threshold(
    threshold: float | None, choose_threshold: bool, require: Any, abstain: bool, has_scores: bool
) -> dict[str, Any]:
    """Return the settings for :func:`certify_at`; or none, if no threshold is asked for."""
    if choose_threshold and threshold is not None:
        raise Refusal("", "Give {threshold} or {choose_threshold}, not both.")
    if require and not choose_threshold:
        raise Refusal("", "Here {require} is the target of {choose_threshold}. Add that.")
    if threshold is None and not choose_threshold:
        if abstain:
            raise Refusal("", "{abstain} needs {choose_threshold} or {threshold}.")
        return {}
    if not has_scores:
        raise Refusal("A threshold needs scores.", "Name the columns {truth} and {probability}.")
    given = {"require": require or []} if choose_threshold else {"threshold": threshold}
    return {**given, "abstain": abstain}


def certify_at(y_true: Any, y_pred: Any, **settings: Any) -> Certificate:
    """Certify at the threshold, choosing it if ``settings`` have a target."""
    if "require" not in settings:
        return certify(y_true, y_pred, **settings)
    own = inspect.signature(choose).parameters
    for name, usual in inspect.signature(certify).parameters.items():
        value = None if name in own else settings.pop(name, None)
        if value is not None and not (isinstance(value, bool | str) and value == usual.default):
            raise Refusal(
                "A threshold that is chosen on the certifying rows has no bound with",
                "{it}. Leave that out, or choose on other rows and pass {threshold}.",
                it=Option(name),
            )
    return choose(y_true, y_pred=y_pred, **settings).certificate
