"""Which class of rules an estimator chooses from."""

from typing import Any

from sklearn import linear_model, svm, tree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from riskbound._base.refusal import Refusal
from riskbound.methods.complexity.finite import CellLabelings, ListedRules
from riskbound.methods.complexity.infinite import Ball, HalfSpaces, IntervalUnions, Stumps, Trees
from riskbound.methods.complexity.measures import RuleClass
from riskbound.models.finite_class import FiniteClass
from riskbound.models.histogram import Histogram
from riskbound.models.intervals import Intervals
from riskbound.models.ramp import RampClassifier
from riskbound.models.stump import Stump

# By exact type: a subclass may predict in any way at all.
_CLASSES: dict[type, type[RuleClass]] = {
    FiniteClass: ListedRules,
    Histogram: CellLabelings,
    Stump: Stumps,
    Intervals: IntervalUnions,
    RampClassifier: Ball,
    tree.DecisionTreeClassifier: Trees,
    tree.ExtraTreeClassifier: Trees,
    linear_model.LogisticRegression: HalfSpaces,
    linear_model.LogisticRegressionCV: HalfSpaces,
    linear_model.Perceptron: HalfSpaces,
    linear_model.RidgeClassifier: HalfSpaces,
    linear_model.RidgeClassifierCV: HalfSpaces,
    linear_model.SGDClassifier: HalfSpaces,
    LinearDiscriminantAnalysis: HalfSpaces,
    svm.LinearSVC: HalfSpaces,
    svm.NuSVC: HalfSpaces,
    svm.SVC: HalfSpaces,
}


def find_class(estimator: Any) -> type[RuleClass]:
    """Return the estimator's class of rules, or raise with the reason why it has no bound."""
    found, name = _CLASSES.get(type(estimator)), type(estimator).__name__
    if found is None:
        raise Refusal(
            f"Complexity cannot certify {name}: it knows no limit on what its rules can fit. It "
            "takes Stump, Intervals, Histogram, FiniteClass and RampClassifier from "
            "riskbound.models, linear classifiers, and DecisionTreeClassifier with max_leaf_nodes "
            "or max_depth. HoldOut certifies any model; diagnose_complexity shows how well a "
            "classifier fits random labels, but guarantees nothing."
        )
    if found is HalfSpaces and getattr(estimator, "kernel", "linear") != "linear":
        raise Refusal(
            f"Complexity cannot certify {name} with kernel={estimator.kernel!r}, which may fit any "
            "labels. Use kernel='linear', RampClassifier(kernel='rbf'), or Compression."
        )
    if found is Trees and estimator.max_depth is None and estimator.max_leaf_nodes is None:
        raise Refusal(
            f"Complexity cannot certify {name} without a limit, since it can fit any labels. Set "
            "max_leaf_nodes or max_depth, or use HoldOut."
        )
    if found is Trees and getattr(estimator, "categorical_features", None) is not None:
        raise Refusal(
            "Complexity counts threshold splits, and a split on a set of categories has far more "
            "choices. Leave categorical_features=None and encode them, or use HoldOut."
        )
    return found
