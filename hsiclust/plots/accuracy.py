"""The reference, the map and the errors side by side."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from numpy.typing import NDArray

from hsiclust.plots.common import new_figure, plain
from hsiclust.plots.maps import coloured, draw_picture

Legend = Sequence[tuple[str, tuple[int, int, int]]]
_OUTCOMES: Legend = [("right", (200, 214, 226)), ("wrong", (200, 30, 30)), ("not scored", (240, 200, 90))]
_WIDTH, _TALLEST, _LONGEST_LEGEND = 11.0, 6.0, 60  # inches, inches, entries
_SPARSE = 0.03  # labels that cover less of the image are drawn as dots, as single pixels would not show


def plot_accuracy(
    reference: NDArray[np.integer],
    mapped: NDArray[np.integer] | None,
    outcomes: NDArray[np.integer],
    legend: Legend,
    title: str,
    subtitle: str,
) -> Figure:
    """`reference` and `mapped` hold places in `legend`, from 1. `outcomes` are 1 right, 2 wrong, 3 not scored."""
    panels = [("Reference", reference, legend), ("Map", mapped, legend), ("Errors", outcomes, _OUTCOMES)]
    shown = [(name, image, key) for name, image, key in panels if image is not None]
    aspect = reference.shape[0] / reference.shape[1]
    rows, columns = (len(shown), 1) if aspect < 0.3 else (1, len(shown))
    handles = [_swatch(*entry) for entry in legend[:_LONGEST_LEGEND]]
    if len(legend) > len(handles):
        handles[-1] = _swatch(f"and {len(legend) - len(handles) + 1:,} more", (255, 255, 255))
    across = min(len(handles), int(_WIDTH / (0.55 + 0.075 * max(len(str(handle.get_label())) for handle in handles))))
    panel = min(_TALLEST, _WIDTH / columns * max(aspect, 0.05))
    height = rows * (panel + 0.45) + 0.21 * math.ceil(len(handles) / across) + 0.7

    figure = new_figure(_WIDTH, height)
    figure.suptitle(f"{plain(title, 130)}\n{plain(subtitle, 130)}", fontsize=11)
    sparse = int(np.count_nonzero(reference)) < _SPARSE * reference.size
    for axes, (name, image, key) in zip(figure.subplots(rows, columns), shown, strict=True):
        _draw(axes, image, key, name, dots=sparse and image is not mapped)
    present = [entry for value, entry in enumerate(_OUTCOMES, 1) if value < 3 or (outcomes == value).any()]
    style = {"frameon": False, "fontsize": 9, "handlelength": 1, "columnspacing": 1.2, "handletextpad": 0.5}
    marks = [_swatch(*entry) for entry in present]
    axes.legend(handles=marks, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, borderaxespad=0.1, **style)
    figure.legend(handles=handles, loc="outside lower center", ncols=across, **style)
    return figure


def _swatch(name: str, colour: tuple[int, int, int]) -> Patch:
    return Patch(facecolor=f"#{bytes(colour).hex()}", edgecolor="0.6", linewidth=0.4, label=plain(name, 48))


def _draw(axes: Axes, image: NDArray[np.integer], key: Legend, title: str, dots: bool) -> None:
    picture = coloured(image, {value: colour for value, (_, colour) in enumerate(key, 1)})
    draw_picture(axes, picture, title)
    if dots:
        rows, columns = np.nonzero(image)
        size = float(np.clip(3000 / max(len(rows), 1), 2, 20))
        axes.scatter(columns + 0.5, rows + 0.5, size, picture[rows, columns] / 255, linewidths=0)
    axes.set(xticks=[], yticks=[], xlim=(0, image.shape[1]), ylim=(image.shape[0], 0))
    axes.spines[:].set_color("0.7")
