"""What methods assume, beyond the design. Each text completes "It assumes that ..."."""

import re
from collections.abc import Sequence

from riskbound._base.assumption import Assumption
from riskbound.sampling import Grouped, Independent

FIXED_BEFOREHAND = Assumption.define(
    "fixed-beforehand",
    "the candidates, settings and seed were not chosen by looking at these rows or at an earlier "
    "certificate from them",
    void_if="The run was repeated with other seeds, columns or settings, and the best result kept.",
)
NOT_PICKED = Assumption.define(
    "not-picked",
    "this try on these rows was not made or kept because of how the earlier ones came out",
    void_if="Seeds, columns or settings were changed until the result looked better.",
)
OTHER_ROWS = Assumption.define(
    "other-rows",
    "{argument} holds none of these rows, and nothing that was learned from them",
    void_if="A validation set or a starting model was made from rows that the search was given.",
)
UNSEEN_ROWS = Assumption.define(
    "unseen-rows",
    "the model was not trained, tuned or chosen on these rows",
    void_if="These rows, or copies of them, played a part in building or picking a model.",
)
FIXED_THRESHOLD = Assumption.define(
    "fixed-threshold",
    "the threshold was fixed without looking at these rows",
    void_if="It was read off these rows' curve, or chosen on them in any other way.",
)
FIXED_SAMPLE = Assumption.define(
    "fixed-sample",
    "the number of rows and the claims to make were chosen without looking at the results",
    void_if="Rows were added, or metrics picked, until the result looked good.",
)
SET_TARGETS = Assumption.define(
    "set-targets",
    "the requirements, their targets and the all-or-nothing test were chosen before any result "
    "from these rows was seen",
    void_if="A target was moved, or a requirement dropped, after a look at these rows.",
)
SAME_AT_EVERY_LOOK = Assumption.define(
    "same-at-every-look",
    "each look adds whole, randomly drawn units to the earlier ones and makes the same claims "
    "about the same model; you may stop at any look",
    void_if="A model or a claim changed between looks, or rows were added selectively.",
)
DECLARED_INDEPENDENT = Assumption.define(
    "declared-independent",
    "{units} that share a value of {column} were declared to be independent",
    void_if="They resemble each other more than others do.",
)
FROM_SAME_PERIOD = " from the same period"  # what a scope gains with the next assumption
SAME_PERIOD = Assumption.define(
    "same-period",
    "the rows are in date order, so the guarantee covers rows from the same period and not the "
    "future",
    void_if="The model is used in a later period, and things have changed.",
)
HAVE_TARGET = Assumption.define(
    "have-target",
    "{some} of {total:,} had no target and {were} left out, so the guarantee covers rows like "
    "those that have one",
    void_if="The model is used on cases like those that were left out.",
)
ONE_LEVEL = Assumption.define(
    "one-level",
    "no group spans two levels of {column}",
    void_if="A person or source turns up in two of those subgroups.",
)
KNOWN_CLASSES = Assumption.define(
    "known-classes",
    "the task has no class but {labels}",
    void_if="A case of another class turns up.",
)
IN_RANGE = Assumption.define(
    "in-range",
    "no possible row has a {name} outside the range {low:.15g} to {high:.15g}",
    void_if="A new case can fall outside those limits.",
)
FRESH_ROWS = Assumption.define(
    "fresh-rows",
    "the unlabelled rows are further independent draws, which neither model has seen",
    void_if="Those rows come from elsewhere, or a model was trained on them.",
)
FIXED_RULES = Assumption.define(
    "fixed-rules",
    "the listed rules were written or trained without these rows, and each predicts a row from "
    "that row alone",
    void_if="The rules were made or picked with these rows in view.",
)
OWN_CLASS = Assumption.define(
    "own-class",
    "the rules that the final estimator could return, from any rows, {limit} (the caller's word, "
    "which riskbound has not proved)",
    void_if="The proof is wrong, or counts only the rules near the fitted one.",
)
ONE_DRAW = Assumption.define(
    "one-draw",
    "the search ran once on these rows: its random draw was not repeated to do better",
    void_if="The search was run again on these rows, and the better draw kept.",
)
SECRET_NOISE = Assumption.define(
    "secret-noise",
    "the generator that was given for the noise is random, and its state is secret",
    void_if="Someone can learn or predict the noise.",
)
ONE_LEDGER = Assumption.define(
    "one-ledger",
    "these rows answer through this ledger alone, and no copy or backup of it was used",
    void_if="The ledger was copied, restored or made again from the same rows.",
)

# Certificates and ledgers of format 1 hold sentences without codes. The first match counts.
_RELEASED = {
    r"^rows are independent draws": Independent.assumption,
    r"^groups are independent draws": Grouped.assumption,
    r"declared to be independent|independent all the same": DECLARED_INDEPENDENT,
    r"not the future": SAME_PERIOD,
    r"had no target": HAVE_TARGET,
    r"^the candidates, settings and seed": FIXED_BEFOREHAND,
    r"trained, tuned|owes anything": UNSEEN_ROWS,
    r"^the number of rows": FIXED_SAMPLE,
    r"^each look": SAME_AT_EVERY_LOOK,
    r"this ledger alone": ONE_LEDGER,
    r"\bsecret\b": SECRET_NOISE,
    r"ran once": ONE_DRAW,
    r"^no group spans": ONE_LEVEL,
    r"written or trained without": FIXED_RULES,
    r"^the unlabelled rows": FRESH_ROWS,
    r"only classes|no class(es)? (beyond|but)": KNOWN_CLASSES,
    r"outside the range": IN_RANGE,
}


def from_sentences(sentences: Sequence[str]) -> tuple[Assumption, ...]:
    """Give stored sentences of format 1 their codes."""

    def recognised(text: str) -> Assumption:
        found = (kind.worded(text) for phrase, kind in _RELEASED.items() if re.search(phrase, text))
        return next(found, Assumption(text))

    return tuple(map(recognised, sentences))


def in_range(name: str, limits: Sequence[float]) -> Assumption:
    """Say that a range holds beyond the rows that were seen."""
    return IN_RANGE(name=name, low=limits[0], high=limits[1])
