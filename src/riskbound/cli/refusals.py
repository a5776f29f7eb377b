"""The library's refusals name its arguments and classes; on the command line they name options."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial

from riskbound._base.refusal import Refusal

Rewording = str | Callable[[re.Match[str]], str]

_QUOTED = r"(?P<quoted>(?<!\w)'[^']*'(?!\w))"  # the user's own text, which stays as it is
_METHODS = {
    "HoldOut": "hold-out",
    "CrossValidation": "cross-validation",
    "Bootstrap": "bootstrap",
    "Complexity": "complexity",
    "Compression": "compression",
    "Stability": "stability",
    "PACBayes": "pac-bayes",
    "Privacy": "privacy",
}


def _bare(quoted_list: str) -> str:
    return re.sub(r"['\"]", "", quoted_list).replace(", ", ",")


CERTIFYING: Mapping[str, Rewording] = {
    r"levels=\{['\"](.*?)['\"]: \[(.*)\]\}": lambda m: f'--levels "{m[1]}={_bare(m[2])}"',
    r"\b(in|with|declare the) labels\b": "with --label",
    r"\by_true\b": "--truth",
    r"\by_pred\b": "--prediction",
    r"\by_score\b": "--probability",
    r"\bpos_label\b": "--positive",
    r"\bwithout anytime\b": "without --anytime",
    r"\bit as groups\b": "it as --group",
    r"\bwith a cap\b": "with --cap",
    r"\bfinite cap, not None\b": "finite --cap",
    r", or give your own as Loss\(function, range\)": ", or give a column of your own to --loss",
}
SELECTING: Mapping[str, Rewording] = {
    r"Compression\(bound=\S+\) or ": "",
    rf"^({'|'.join(_METHODS)})(?= has no| certifies| cannot)": lambda m: (
        f"--method {_METHODS[m[1]]}"
    ),
    r" HoldOut takes any estimator, and Compression nearly any\.": " Or use HoldOut.",
    r", and for FiniteClass any bounded loss of the predictions": "",
    r"Leave that candidate out, or wrap it in CalibratedClassifierCV": "Choose other --models",
    r"ErrorQuantile\(share=[\d.]+\)": "'error_quantile'",
    r"is not among the classes (\(.*\))\. Check its spelling and type.*": lambda m: (
        f"is too rare: the rows left to learn from hold only {m[1][1:-1]}. Bring more rows of it."
    ),
    r"\bHoldOut\b(\(\))?": "--method hold-out",
    r"\btheorem for by\b": "theorem for --by",
    r"\btheorem for groups\b": "theorem for --group",
    r"\bLeave two_sided=False\b": "Leave out --two-sided",
    r", capped_mse or a Loss\), not \[(.*?)\]": lambda m: f" or capped_mse), not {m[1]}",
    r", or give your own as Loss\(function, range\)": "",
    r", or certify one model, with no param_grid": "",
    r"\btest_size\b": "--test-size",
    r"\bn_jobs\b": "--jobs",
    r"^epsilon\b": "--epsilon",
    r"\bpos_label\b": "--positive",
    r"Mend the data or the candidates: .*(only one class|at least 2 classes).*": (
        "The rows left to learn from, after some were set aside, hold only one class. Bring more "
        "rows of the others."
    ),
}
PREDICTING: Mapping[str, Rewording] = {
    r", or --text '.*' if the column holds categories": "",  # training has settled its kind
}
SHARING: Mapping[str, Rewording] = {
    r"\bhas no setting (?:n_)?(\w+)": lambda m: f"takes no --{m[1]}",
    r"^n_(queries|levels|overfits)\b": lambda m: f"--{m[1]}",
    r"\btrain_error \(--train-error\)": "--train-error",
    r"\bfinite cap, not None\b": "finite --cap",
    r"\bgive a cap\b": "give --cap",
    r"\bmust be declared when\b": "must be declared with --label when",
}


def reword(message: str, rewordings: Mapping[str, Rewording]) -> str:
    """Apply the rewordings in turn."""
    for pattern, new in rewordings.items():
        message = re.sub(f"(?:{pattern})|{_QUOTED}", partial(_replace, new), message)
    return message


@contextmanager
def naming_options(rewordings: Mapping[str, Rewording]) -> Iterator[None]:
    """Reword any refusal by the library."""
    try:
        yield
    except ValueError as error:
        if isinstance(error, Refusal) and error.message.spell(repr) != str(error):
            raise
        raise Refusal(reword(str(error), rewordings)) from None


def _replace(new: Rewording, match: re.Match[str]) -> str:
    return match["quoted"] or (new if isinstance(new, str) else new(match))
