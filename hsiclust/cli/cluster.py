"""`hsiclust cluster`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsiclust.choices import CLUSTERING_METHODS, MOST_CLUSTERS, MOST_LAYERS, PATCH_SIZES
from hsiclust.cli import options
from hsiclust.cli.output import print_json, print_table

if TYPE_CHECKING:
    from hsiclust.mapping.result import LabelMap


def _count(context: click.Context, option: click.Parameter, text: Any) -> int | str:
    return "auto" if text.strip().lower() == "auto" else click.IntRange(2, MOST_CLUSTERS).convert(text, option, context)


@click.command()
@click.argument("scenes", metavar="SCENE...", nargs=-1, required=True, type=options.INPUT)
@click.option(
    "-k", required=True, callback=_count, metavar="N|auto", help=f"The number of clusters, up to {MOST_CLUSTERS}."
)
@options.maps
@options.choice("--method", CLUSTERING_METHODS, "How to cluster the features.")
@options.spatial_scale
@click.option("--patch", type=click.Choice(PATCH_SIZES), help="Use the thesis's patch features instead.")
@click.option(
    "--layers", type=click.IntRange(1, MOST_LAYERS), default=3, show_default=True, metavar="N", help="Dictionaries."
)
@click.option("--joint/--piecemeal", default=True, help="Train dictionaries with the clustering term, or before it.")
@options.plot
@click.option(
    "--spectra",
    type=options.OutputPath(".csv"),
    metavar="FILE",
    help="Write each cluster's size and mean spectrum as .csv.",
)
@options.margin
@options.save_model
@options.scene_options
@options.seed
@options.overwrite
@options.scheduler
@options.common
def cluster(
    scenes: tuple[Path, ...],
    output: Path,
    plot: Path | None,
    spectra: Path | None,
    margin: Path | None,
    save_model: Path | None,
    opener: options.Opener,
    overwrite: bool,
    as_json: bool,
    **settings: Any,
) -> None:
    """Map scenes into clusters of like material, without labels.

    Several scenes are fitted as one, so a label means the same in all of their maps. Their --plot, --spectra and
    --margin are then written once a scene, with SCENE_ before the file's name.
    """
    from hsiclust.mapping import clustering
    from hsiclust.mapping.campaign import map_paths

    if settings["patch"] and settings["spatial_scale"]:
        raise click.UsageError("--patch takes the place of --spatial-scale. Give only one of the two.")
    outputs = map_paths(scenes, output)
    plots, tables, margins = (_for_each(scenes, path) for path in (plot, spectra, margin))
    others = [path for path in (*plots, *tables, *margins) if path and len(scenes) > 1]
    options.check_outputs(outputs, others)
    results = clustering.cluster([opener(scene) for scene in scenes], **settings)
    for result, map_path, figure, table, layer in zip(results, outputs, plots, tables, margins, strict=True):
        result.write(map_path, overwrite)
        if layer:
            result.write_margin(layer, overwrite)
        if table:
            result.write_spectra(table, overwrite)
        if figure:
            options.save_figure(result.plot(), figure, overwrite)
    if save_model:
        results[0].model.save(save_model, overwrite)
    _report(results, scenes, outputs, output, as_json)


def _for_each(scenes: tuple[Path, ...], path: Path | None) -> list[Path | None]:
    if path is None or len(scenes) == 1:
        return [path] * len(scenes)
    return [path.with_name(f"{scene.stem}_{path.name}") for scene in scenes]


def _report(results: list["LabelMap"], scenes: tuple[Path, ...], maps: list[Path], output: Path, as_json: bool) -> None:
    record = results[0].model.record
    each = [list(result.sizes.values()) for result in results]
    sizes, settings = [sum(counts) for counts in zip(*each, strict=True)], record["settings"]
    if as_json:
        rows = [{"scene": s, "output": m, "sizes": own} for s, m, own in zip(scenes, maps, each, strict=True)]
        summary = {"sizes": sizes, "output": maps[0] if len(maps) == 1 else output, "method": record["method"]}
        print_json(settings | summary | {"evidence": record["evidence"], "scenes": rows})
        return
    if trials := record["evidence"].get("k"):
        marked = (
            [t["k"], f"{t['agreement']:.2f}", f"{t['score']:.2f}", "proposed" * (t["k"] == len(sizes))] for t in trials
        )
        print_table(["k", "agreement", "score", ""], marked)
        click.echo()
    print_table(
        ["cluster", "pixels", "share"], ([n, size, f"{size / sum(sizes):.1%}"] for n, size in enumerate(sizes, 1))
    )
