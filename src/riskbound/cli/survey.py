"""``riskbound survey``."""

import json
from typing import TYPE_CHECKING

from riskbound.cli import learning, options
from riskbound.cli.console import say, say_json, say_table
from riskbound.cli.reading import with_read_options
from riskbound.cli.refusals import SELECTING, naming_options, reword
from riskbound.tables import ReadOptions

if TYPE_CHECKING:
    from riskbound.auto.survey import Survey


@with_read_options
def survey(
    data: learning.Data,
    target: learning.Target,
    group: options.Group = None,
    independent: learning.Independent = False,
    drop: learning.Drop = None,
    task: learning.Task = None,
    cap: options.Cap = None,
    confidence: options.Confidence = 0.95,
    seed: options.Seed = 0,
    out: learning.Out = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    jobs: learning.Jobs = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Run all six families of methods, and keep the best guarantee.

    With --out, the best family's model is saved, and the report plots the comparison.
    """
    from riskbound.auto import survey as surveying
    from riskbound.storage import check_destination

    if out is not None:
        check_destination(out, overwrite)
    columns = {"target": target, "group": group, "drop": drop or ()}
    rows = learning.read_training_data(
        data, read_options, **columns, task=task, independent=independent, cap=cap
    )
    with learning.quiet_candidates(), naming_options(SELECTING):
        result = surveying.survey(
            rows.X,
            rows.y,
            task=rows.task,
            groups=rows.groups,
            cap=cap,
            confidence_level=confidence,
            random_state=seed,
            n_jobs=learning.count_jobs(jobs, rows),
            progress=True,
        )
    assert result.best.certificate is not None
    summary = {"survey": result.table, "constant": result.constant}
    certificate = learning.conclude(
        result.best.certificate,
        result.best.model,
        rows,
        summary,
        file=data,
        out=out,
        overwrite=overwrite,
    )
    if as_json:
        say_json(json.dumps(summary | {"certificate": json.loads(certificate.to_json())}, indent=2))
        return
    _show(result)
    say(f"Best: {result.best.family}.", bold=True)
    say(certificate)
    learning.say_constant(result.constant, certificate)


def _show(result: "Survey") -> None:
    from riskbound.certificate.text import format_upper

    say()
    say_table(
        ["Family", "At most", "Beats constant", "Seconds", "What is certified"],
        [
            (
                row.family,
                "-" if row.claim is None else format_upper(row.claim),
                {True: "yes", False: "no", None: "-"}[plain["beats_constant"]],
                f"{row.seconds:.1f}",
                plain["subject"] or f"Does not apply. {reword(row.reason or '', SELECTING)}",
            )
            for row, plain in zip(result.rows, result.table, strict=True)
        ],
        right=[1, 3],
    )
    say("All these bounds hold together, so picking the best keeps the guarantee.")
    say()
