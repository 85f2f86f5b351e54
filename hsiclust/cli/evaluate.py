"""`hsiclust evaluate`, and how an accuracy is printed."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import click

from hsiclust.cli import options, paths
from hsiclust.cli.command import command, common
from hsiclust.cli.output import print_json, print_table

if TYPE_CHECKING:
    from hsiclust.assess.accuracy import Accuracy
    from hsiclust.labels.pixels import ClassCount

log = logging.getLogger(__name__)
_WIDEST_MATRIX = 20  # classes; a larger one would not fit a terminal


@command(short_help="Score a map against reference labels.")
@click.argument("map_path", metavar="MAP", type=paths.INPUT)
@options.labels("--reference", "What is true on the ground")
@options.reference_field
@options.class_map
@click.option(
    "--match/--no-match",
    default=None,
    help="Pair clusters with classes one to one, or compare classes as they are.  [default: as the map records]",
)
@click.option("--majority", is_flag=True, help="Give each cluster its commonest class.")
@click.option("-o", "--output", type=paths.GEOTIFF, metavar="FILE", help="With --majority, write the map of classes.")
@options.plot
@options.report
@options.overwrite
@common
def evaluate(
    map_path: Path,
    reference: tuple[Path, ...],
    reference_field: str | None,
    class_map: Path | None,
    match: bool | None,
    majority: bool,
    output: Path | None,
    plot: Path | None,
    report: Path | None,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Score MAP against reference labels, leaving out any pixel that it was trained on."""
    if majority and match is not None:
        raise click.UsageError("Give only one of --match, --no-match and --majority.")
    if output and not majority:
        raise click.UsageError("-o writes the map that --majority makes. Add --majority, or use --report or --plot.")
    from hsiclust.assess.evaluate import evaluate as score

    matching: bool | Literal["majority"] | None = "majority" if majority else match
    accuracy = score(map_path, reference, matching, reference_field=reference_field, class_map=class_map)
    with paths.writing(accuracy.files):
        if output:
            accuracy.write_map(output, overwrite)
        if plot:
            paths.save_figure(accuracy.plot(), plot, overwrite)
        if report:
            accuracy.write_report(report, overwrite)
    if as_json:
        # The first note on training data has been logged already, as a warning.
        for note in accuracy.notes[1:] if accuracy.is_training else accuracy.notes:
            log.info("%s", note)
        print_json(accuracy.to_dict() | {"output": output and str(output)})
    else:
        print_accuracy(accuracy, matrix=True)


def print_accuracy(accuracy: "Accuracy", matrix: bool = False) -> None:
    """The tables first, so that the scores are still on the screen at the end."""
    titles, rows = accuracy.class_table()
    print_table(titles, rows)
    if matrix and len(rows) <= _WIDEST_MATRIX:
        click.echo("\nConfusion: reference classes in rows, mapped classes in columns")
        values = [str(entry.value) for entry in accuracy.per_class]
        columns = [*values, "none"][: accuracy.confusion.shape[1]]
        lines = zip(values, accuracy.per_class, accuracy.confusion.tolist(), strict=True)
        print_table(["", "", *columns], ([value, e.name[:20], *(n or "." for n in row)] for value, e, row in lines))
    click.echo(f"\n{accuracy!r}")


def print_counts(counts: Sequence["ClassCount"], title: str = "Class") -> None:
    """What became of each class's labels. `title` heads the column of names."""
    reasons = ["used", "outside", "no_data"] + ["contested"] * any(count.contested for count in counts)
    titles = [reason.replace("_", " ").capitalize() for reason in reasons]
    print_table([title, *titles], ([count.name, *(f"{getattr(count, r):,}" for r in reasons)] for count in counts))
