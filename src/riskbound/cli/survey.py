"""``riskbound survey``."""

import json
from typing import TYPE_CHECKING

import riskbound
from riskbound.cli import options
from riskbound.cli.console import say, say_json, say_table
from riskbound.cli.reading import with_read_options
from riskbound.cli.saving import check_out, save_run
from riskbound.tables import ReadOptions

if TYPE_CHECKING:
    from riskbound.auto.survey_result import Survey


@with_read_options
def survey(
    data: options.TableFile,
    target: options.Target,
    group: options.Group = None,
    group_pattern: options.GroupPattern = None,
    time: options.Time = None,
    distinct: options.IsDistinct = False,
    independent: options.IsIndependent = False,
    drop: options.Drop = None,
    task: options.TaskName = None,
    cap: options.CapValue = None,
    confidence: options.Confidence = 0.95,
    seed: options.Seed = 0,
    out: options.Out = None,
    name: options.Name = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    jobs: options.Jobs = None,
    *,
    read_options: ReadOptions,
) -> None:
    """Run all six families of methods, and keep the best guarantee.

    With --out, the best family's model is saved, and the report plots the comparison.
    """
    from riskbound.certificate.text import as_text

    check_out(out, overwrite)
    result = riskbound.survey(
        data,
        target=target,
        task=task,
        groups=group,
        group_pattern=group_pattern,
        distinct=distinct,
        time=time,
        independent=independent,
        drop=drop,
        cap=cap,
        confidence_level=confidence,
        random_state=seed,
        n_jobs=jobs,
        progress=True,
        read_options=read_options,
    )
    run = save_run(result.run, out, overwrite, name)
    if as_json:
        summary = {"survey": result.table, "constant": result.constant}
        certificate = json.loads(run.certificate.to_json())
        say_json(json.dumps(summary | {"certificate": certificate}, indent=2))
        return
    _show(result)
    say(f"Best: {result.best.family}.", bold=True)
    say(as_text(run.view))


def _show(result: "Survey") -> None:
    from riskbound.certificate.survey_table import SurveyTable

    table = SurveyTable.of(result.table)
    seconds = [f"{row.seconds:.1f}" for row in result.rows]
    say()
    say_table(
        [*table.header, "Seconds"],
        [(*cells, time) for cells, time in zip(table.rows, seconds, strict=True)],
        right=[1, 3, 5],
    )
    say("All these bounds hold together, so picking the best keeps the guarantee.")
    for text in table.notes:
        say(text)
    say()
    families = [row.family for row in result.rows]
    say_table(["Family", "What is certified"], zip(families, table.about, strict=True))
    say()
