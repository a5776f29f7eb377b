"""``riskbound compare``."""

from typing import Annotated

import typer

from riskbound._base.refusal import Refusal
from riskbound.cli import learning, options, results
from riskbound.cli.console import say, say_json
from riskbound.cli.reading import with_read_options
from riskbound.tables import ReadOptions

_MODEL = "In a long table, the column that names the model."
_SCORE = "The column of scores, or a log's metric. In a wide table, repeat it to choose models."


@with_read_options
def compare(
    files: results.Files,
    model: Annotated[str | None, typer.Option(metavar="COL", help=_MODEL)] = None,
    item: results.Item = None,
    score: Annotated[list[str] | None, typer.Option(metavar="COL", help=_SCORE)] = None,
    score_range: results.Range = None,
    lower_is_better: Annotated[
        bool, typer.Option("--lower-is-better", help="The values are losses.")
    ] = False,
    group: options.Group = None,
    independent: learning.Independent = False,
    confidence: options.Confidence = 0.95,
    anytime: results.Anytime = False,
    bound: results.Bound = "gaffke",
    answer_filter: results.Filter = None,
    unscored: results.Unscored = None,
    out: results.Out = None,
    overwrite: options.Overwrite = False,
    as_json: options.AsJson = False,
    *,
    read_options: ReadOptions,
) -> None:
    """Rank models by their scores on the same items.

    Give one long table (a row for each model and item), one wide table (a column for each model),
    or a file or log for each model.
    """
    from riskbound.evaluation import compare as comparing
    from riskbound.tables.datasets.paired_scores import ScoreColumns, paired_scores
    from riskbound.tables.datasets.result_files import read_results
    from riskbound.tables.logs.log import LogOptions

    results.check_out(out, overwrite)
    choices = LogOptions(
        score=score[0] if score else None, answer_filter=answer_filter, unscored=unscored
    )
    tables = read_results(files, read_options, choices)
    if tables[0].is_log and len(score or ()) > 1:
        raise Refusal("Logs are compared on one metric. Give --score once.")
    columns = ScoreColumns(model=model, item=item, scores=score or (), group=group)
    scores = paired_scores(tables, columns, score_range, independent=independent)
    comparison = comparing.compare(
        scores.by_model,
        score_range=scores.score_range or (0, 1),  # they were 0 or 1 until repeats were averaged
        higher_is_better=not lower_is_better,
        groups=scores.groups,
        confidence_level=confidence,
        anytime=anytime,
        bound=bound,
    )
    certificate = results.conclude(
        comparison.certificate,
        subject=f"the {len(scores.by_model)} models scored in {results.name_files(files)}",
        notes=scores.notes,
        assumptions=scores.assumptions,
        out=out,
        overwrite=overwrite,
    )
    if as_json:
        say_json(certificate.to_json())
        return
    headline, _, rest = str(comparing.Comparison.from_certificate(certificate)).partition("\n")
    say(headline, bold=True)
    say(rest)
