"""`hsiclust cluster`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsiclust.choices import CLUSTERING_METHODS, MOST_CLUSTERS, MOST_LAYERS, PATCH_SIZES
from hsiclust.cli import options, paths
from hsiclust.cli.command import advanced_option, command, common
from hsiclust.cli.output import print_json, print_table
from hsiclust.cli.scene_options import scene_options

if TYPE_CHECKING:
    from hsiclust.mapping.result import LabelMap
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
    save_model: Path | None,
    reading: "SceneOptions",
    overwrite: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Map scenes into clusters of like material, without labels.

    Several scenes are fitted as one, so a label means the same in all of their maps. Their --plot, --spectra and
    --margin are then written once a scene, with SCENE_ before the file's name.
    """
    from hsiclust.mapping.campaign import map_paths, stamp_of
    from hsiclust.mapping.clustering.cluster import cluster as cluster_scenes

    if settings["patch"] and settings["spatial_scale"]:
        raise click.UsageError("--patch takes the place of --spatial-scale. Give only one of the two.")
    outputs = map_paths(scenes, output)
    plots, tables, margins = (_for_each(scenes, path) for path in (plot, spectra, margin))
    others = [path for path in (*plots, *tables, *margins) if path and len(scenes) > 1]
    paths.check_outputs(outputs, others)
    cubes = [reading.open(scene) for scene in scenes]
    stamps = [stamp_of(cube, reading) for cube in cubes]
    results = cluster_scenes(cubes, **settings)
    for result, stamp in zip(results, stamps, strict=True):
        result.stamp = stamp
    with paths.writing(results[0].model.files):
        for result, map_path, figure, table, layer in zip(results, outputs, plots, tables, margins, strict=True):
            result.write(map_path, overwrite)
            if layer:
                result.write_margin(layer, overwrite)
            if table:
                result.write_spectra(table, overwrite)
            if figure:
                paths.save_figure(result.plot(), figure, overwrite)
        if save_model:
            results[0].model.save(save_model, overwrite)
    _report(results, scenes, outputs, output, as_json)


def _for_each(scenes: tuple[Path, ...], path: Path | None) -> list[Path | None]:
    if path is None or len(scenes) == 1:
        return [path] * len(scenes)
    return [path.with_name(f"{scene.stem}_{path.name}") for scene in scenes]


def _report(results: list["LabelMap"], scenes: tuple[Path, ...], maps: list[Path], output: Path, as_json: bool) -> None:
    record = results[0].model.record
    rows: list[dict[str, Any]] = [
        {"scene": scene, "output": path, "sizes": list(result.sizes.values()), "masked": result.masked}
        for scene, path, result in zip(scenes, maps, results, strict=True)
    ]
    sizes = [sum(counts) for counts in zip(*(row["sizes"] for row in rows), strict=True)]
    if as_json:
        masked = sum((Counter(result.masked) for result in results), Counter[str]())
        summary = {"sizes": sizes, "masked": masked, "output": maps[0] if len(maps) == 1 else output}
        method = {"method": record["method"], "evidence": record["evidence"]}
        return print_json(record["settings"] | summary | method | {"scenes": rows})
    if trials := record["evidence"].get("k"):
        marks = {len(sizes): "proposed"}
        table = (
            [own["k"], f"{own['agreement']:.2f}", f"{own['score']:.2f}", marks.get(own["k"], "")] for own in trials
        )
        print_table(["k", "agreement", "score", ""], table)
        click.echo()
    shares = ([label, size, f"{size / sum(sizes):.1%}"] for label, size in enumerate(sizes, 1))
    print_table(["cluster", "pixels", "share"], shares)
