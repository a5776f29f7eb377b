"""What every aim needs of a classifier: a score for each class."""

from riskbound._base.refusal import Option, Refusal
from riskbound.methods.method import describe_model
from riskbound.selection.problem import Problem
from riskbound.selection.searchers import searched_model


def check_scored(problem: Problem, option: Option) -> None:
    """Refuse a candidate that could win and then give nothing to cut."""
    for candidate in problem.space.candidates if problem.space.is_classification else ():
        model = searched_model(candidate)
        if not (hasattr(model, "predict_proba") or hasattr(model, "decision_function")):
            raise Refusal(
                f"{describe_model(candidate)} has neither predict_proba nor decision_function to "
                "rank the rows or the labels by.",
                "Leave out that candidate, or {option}.",
                option=option,
            )
