"""Label maps and colour composites."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from hsiclust.plots.common import new_figure, plain, spectral_axis, with_gaps

Colours = Mapping[int, tuple[int, int, int]]
MOST_IN_LEGEND = 50


def coloured(labels: np.ndarray, colours: Colours) -> np.ndarray:
    """A (y, x, 4) picture of labels, clear where they have no colour."""
    table = np.zeros((max(int(labels.max()), *colours, 0) + 1, 4), np.uint8)
    for value, colour in colours.items():
        table[value] = (*colour, 255)
    return table[labels]


def draw_picture(axes: Axes, picture: np.ndarray, title: str, step: int = 1) -> None:
    """Show an overview of every `step`-th pixel, on axes that count the scene's own pixels."""
    height, width = (length * step for length in picture.shape[:2])
    thin = max(height, width) > 25 * min(height, width)
    axes.imshow(picture, interpolation="nearest", extent=(0, width, height, 0), aspect="auto" if thin else "equal")
    axes.set_title(title, fontsize=10)
    axes.tick_params(labelsize=7)


def draw_legend(figure: Figure, names: Mapping[int, str], colours: Colours) -> None:
    entries = [Patch(color=tuple(np.divide(colours[v], 255)), label=plain(name, 44)) for v, name in names.items()]
    title = f"First {MOST_IN_LEGEND} of {len(entries)}" if len(entries) > MOST_IN_LEGEND else None
    columns = 1 if len(entries) <= 30 else 2
    figure.legend(
        handles=entries[:MOST_IN_LEGEND],
        loc="outside right center",
        fontsize=8,
        frameon=False,
        ncols=columns,
        title=title,
    )


def map_figure(
    *,
    title: str,
    composite: np.ndarray,
    labels: np.ndarray,
    step: int,
    names: Mapping[int, str],
    colours: Colours,
    sizes: Mapping[int, int],
    spectra: np.ndarray,
    numbers: np.ndarray,
    wavelengths: np.ndarray | None,
) -> Figure:
    """A map beside its scene, and the (label, band) mean spectra of the labels in `names`."""
    ratio = labels.shape[0] / labels.shape[1]
    if ratio > 1.4:
        figure = new_figure(12.5, 6.5)
        axes = figure.subplot_mosaic("cms", width_ratios=[1, 1, max(ratio, 2) * 0.8])
    elif ratio < 0.35:
        figure = new_figure(11, 4 + 18 * max(ratio, 0.06))
        axes = figure.subplot_mosaic("c;m;s", height_ratios=[1, 1, 0.35 / max(ratio, 0.06)])
    else:
        figure = new_figure(11, 3.6 + 4.4 * ratio)
        axes = figure.subplot_mosaic("cm;ss", height_ratios=[4.4 * ratio, 2.7])
    figure.suptitle(plain(title, 100))
    draw_picture(axes["c"], composite, "Colour composite", step)
    draw_picture(axes["m"], coloured(labels, colours), "Map", step)
    places, lines = with_gaps(spectral_axis(axes["s"], numbers, wavelengths), spectra)
    for label, line in zip(names, lines, strict=True):
        marker = "." if len(numbers) <= 40 else None
        axes["s"].plot(places, line, color=np.divide(colours[label], 255), linewidth=1.2, marker=marker)
    axes["s"].set_title("Mean spectra", fontsize=10)
    total = max(sum(sizes.values()), 1)
    shares = {value: "< 0.1%" if 0 < size < total / 1000 else f"{size / total:.1%}" for value, size in sizes.items()}
    draw_legend(figure, {value: f"{name[:34]} ({shares[value]})" for value, name in names.items()}, colours)
    return figure
