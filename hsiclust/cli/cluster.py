"""`hsiclust cluster`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsiclust.choices import CLUSTERING_METHODS, MOST_CLUSTERS, MOST_LAYERS, PATCH_SIZES
from hsiclust.cli import options, paths
from hsiclust.cli.command import advanced_option, command, common
from hsiclust.cli.maps import MapOutputs, print_overlaps
from hsiclust.cli.output import print_json, print_table
from hsiclust.cli.scene_options import scene_options

if TYPE_CHECKING:
    from hsiclust.scenes.opening import SceneOptions


def _count(context: click.Context, option: click.Parameter, text: Any) -> int | str:
    return "auto" if text.strip().lower() == "auto" else click.IntRange(2, MOST_CLUSTERS).convert(text, option, context)


@command()
@click.argument("scenes", metavar="SCENE...", nargs=-1, required=True, type=paths.INPUT)
@click.option(
    "-k", required=True, callback=_count, metavar="N|auto", help=f"The number of clusters, up to {MOST_CLUSTERS}."
)
@options.maps
@options.method(CLUSTERING_METHODS)
@options.spatial_scale
@advanced_option(
    "--patch", type=click.Choice(PATCH_SIZES), help="Describe each pixel by the square patch of this width around it."
)
@advanced_option(
    "--layers",
    type=click.IntRange(1, MOST_LAYERS),
    default=3,
    show_default=True,
    metavar="N",
    help="How many learned dictionaries the ddl methods stack.",
)
@advanced_option(
    "--joint/--piecemeal", default=True, help="Train those dictionaries together with the clustering, or before it."
)
@options.plot
@click.option(
    "--spectra",
    type=paths.CSV,
    metavar="FILE",
    help="Write each cluster's size and mean spectrum as .csv.",
)
@options.margin
@options.novelty
@options.mosaic
@options.light
@options.unknown
@options.save_model
@scene_options
@options.seed
@options.overwrite
@options.scheduler
@common
def cluster(
    scenes: tuple[Path, ...],
    output: Path,
    plot: Path | None,
    spectra: Path | None,
    margin: Path | None,
    novelty: Path | None,
    mosaic: Path | None,
    save_model: Path | None,
    reading: "SceneOptions",
    overwrite: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Map scenes into clusters of like material, without labels.

    Several scenes are fitted as one, so a label means the same in all of their maps. Their --plot, --spectra,
    --margin and --novelty are then written once a scene, with SCENE_ before the file's name.
    """
    from hsiclust.mapping.clustering.cluster import cluster as cluster_scenes

    if settings["patch"] and settings["spatial_scale"]:
        raise click.UsageError("--patch takes the place of --spatial-scale. Give only one of the two.")
    outputs = MapOutputs(scenes, output, mosaic, margin=margin, novelty=novelty, spectra=spectra, plot=plot)
    results = cluster_scenes(outputs.open(reading, settings), **settings)
    model = results[0].model
    with paths.writing(model.files):
        outputs.write(results, overwrite)
        if save_model:
            model.save(save_model, overwrite)
    summary = outputs.summary(results)
    summary["sizes"] = list(summary["sizes"].values())
    if as_json:
        return print_json(
            model.record["settings"] | summary | {key: model.record[key] for key in ("method", "evidence")}
        )
    _print_trials(model.record)
    sizes = dict(enumerate(summary["sizes"], 1)) | ({"Unknown": summary["unknown"]} if summary["unknown"] else {})
    shares = ([label, size, f"{size / sum(sizes.values()):.1%}"] for label, size in sizes.items())
    print_table(["cluster", "pixels", "share"], shares)
    print_overlaps(summary["overlaps"])


def _print_trials(record: dict[str, Any]) -> None:
    if trials := record["evidence"].get("k"):
        marks = {record["settings"]["k"]: "proposed"}
        table = (
            [own["k"], f"{own['agreement']:.2f}", f"{own['score']:.2f}", marks.get(own["k"], "")] for own in trials
        )
        print_table(["k", "agreement", "score", ""], table)
        click.echo()
