"""Models as skops files: loaded only if every type is on an allow-list."""

import pkgutil
import sys
import zipfile
from collections.abc import Iterable
from typing import Any

import skops.io
from skops.io.exceptions import UnsupportedTypeException

import riskbound.models
from riskbound._base.refusal import Option, Refusal
from riskbound.storage.library_types import library_types, names_estimator
from riskbound.storage.model_checks import model_parts, unsound_part
from riskbound.storage.model_hash import reading_model
from riskbound.storage.model_size import within_limits
from riskbound.storage.run_files import DamagedRun

# What usual pipelines hold, besides what skops and the kinds of model vouch for.
_ALLOWED = {
    "collections.OrderedDict",
    "numpy.dtype",
    "scipy.sparse._csr.csr_array",
    "scipy.sparse._csr.csr_matrix",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.feature_selection._univariate_selection.f_regression",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.metrics._scorer._PassthroughScorer",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.model_selection._split.KFold",
    "sklearn.model_selection._split.StratifiedKFold",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.utils._bunch.Bunch",
}
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "imblearn": "imbalanced-learn"}


def dump_model(model: Any, trusted: Iterable[Any] = ()) -> bytes:
    """Serialise a model, or raise if :func:`load_model` would refuse it or fail."""
    try:
        dump: bytes = skops.io.dumps(model, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    except (UnsupportedTypeException, TypeError, RecursionError) as error:
        raise Refusal(f"The model cannot be saved without pickle: {error}") from error
    names, dump = _dotted_names(trusted), within_limits(dump)
    _allowed_types(dump, names)
    if names:  # such as a lambda, or a class inside a function, which cannot be imported again
        load_model(dump, names)
    return dump


def load_model(dump: bytes, trusted: Iterable[Any] = ()) -> Any:
    """Rebuild a model. No code is run but that of the libraries and of the ``trusted`` types."""
    allowed = _allowed_types(dump, _dotted_names(trusted))
    with reading_model():
        try:
            model = skops.io.loads(dump, trusted=allowed)
        except (ImportError, AttributeError) as error:
            raise Refusal(
                f"A type in the model cannot be imported ({error}). Define it at the top level of "
                "a module that is installed, and give it a name: a lambda has none."
            ) from error
    if (part := unsound_part(model)) is not None:
        raise DamagedRun(
            f"The model file is damaged or was edited: the arrays of its {part} do not fit "
            "together, and predicting could crash or read other memory."
        )
    return model


def libraries_in(model: Any) -> dict[str, str]:
    """Return the version of each library that a part of the model is from."""
    names = {type(part).__module__.partition(".")[0] for part in model_parts(model)}
    versions = {
        _DISTRIBUTIONS.get(name, name): getattr(sys.modules.get(name), "__version__", None)
        for name in names - sys.stdlib_module_names
    }
    return {name: str(number) for name, number in sorted(versions.items()) if number}


def _dotted_names(trusted: Iterable[Any]) -> list[str]:
    several: Any = trusted if isinstance(trusted, list | tuple | set) else [trusted]
    return [t if isinstance(t, str) else f"{t.__module__}.{t.__name__}" for t in several]


def _allowed_types(dump: bytes, trusted: list[str]) -> list[str]:
    with reading_model():
        found: list[str] = skops.io.get_untrusted_types(data=dump)
    known = _ALLOWED.union(trusted, library_types(dump, found))
    if refused := [name for name in found if name not in known and not _is_our_model(name)]:
        from riskbound.selection.kinds import KINDS  # loads all that selection needs

        known = known.union(*(kind.trusted for kind in KINDS.values()))
    if refused := [name for name in refused if name not in known]:
        raise Refusal(
            f"The model holds types that riskbound does not load: {', '.join(refused)}. Loading "
            "them could run code.",
            "If they are your own, or you trust them, pass {trusted}.",
            trusted=Option("trusted", refused),
        )
    return found


def _is_our_model(type_name: str) -> bool:
    module = type_name.rpartition(".")[0]
    ours = pkgutil.walk_packages(riskbound.models.__path__, "riskbound.models.")
    return module in {each.name for each in ours} and names_estimator(type_name, module)
