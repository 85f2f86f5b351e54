"""The picture of a comparison of band selections."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from hsiclust.plots.common import new_figure, plain

_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vPX*"
_MOST_ROWS = 60
_PANELS = ("Spectra only: choose by this", "With spatial features")


def plot_comparison(
    names: Sequence[str],
    counts: np.ndarray,
    accuracies: np.ndarray,
    title: str,
    basis: str,
    wavelengths: Sequence[list[float] | None],
) -> Figure:
    """`accuracies` are (entries, 2, draws), by spectra and then with spatial features. The last is of all bands."""
    rows = [entry for entry, centres in enumerate(wavelengths[:-1]) if centres][-_MOST_ROWS:]
    heights = [4.0, 0.4 + 0.17 * len(rows)] if rows else [4.0]
    figure = new_figure(11, 0.8 + sum(heights) + 0.5 * bool(rows))
    grid = figure.add_gridspec(len(heights), 2, height_ratios=heights)
    means, deviations = accuracies.mean(2), accuracies.std(2)
    series, ticks = list(dict.fromkeys(names[:-1])), np.unique(counts[:-1])
    places = counts.astype(float)
    for count in ticks:  # keeps the bars at one count apart
        same = np.flatnonzero(counts[:-1] == count)
        places[same] += 0.01 * max(np.ptp(ticks), 1) * (np.arange(len(same)) - (len(same) - 1) / 2)
    panels = [figure.add_subplot(grid[0, column]) for column in (0, 1)]
    for panel, axes in enumerate(panels):
        for index, name in enumerate(series):
            own = [entry for entry, other in enumerate(names[:-1]) if other == name]
            axes.errorbar(
                places[own],
                means[own, panel],
                deviations[own, panel],
                color=_COLOURS[index % len(_COLOURS)],
                marker=_MARKERS[index % len(_MARKERS)],
                linestyle="-" if len(own) > 1 else "none",
                elinewidth=0.6,
                label=plain(name, 30),
            )
        axes.axhline(means[-1, panel], color="#777777", linestyle="--", label=f"all {counts[-1]} bands")
        axes.set(title=_PANELS[panel], xlabel="Bands", ylabel="Overall accuracy", xticks=ticks)
        axes.margins(x=0.1)
        axes.spines[["top", "right"]].set_visible(False)
    if rows:
        axes = figure.add_subplot(grid[1, :])
        colours = [_COLOURS[series.index(names[entry]) % len(_COLOURS)] for entry in rows]
        axes.eventplot(
            [wavelengths[entry] or [] for entry in rows], colors=colours, lineoffsets=range(len(rows)), linelengths=0.8
        )
        axes.set_yticks(range(len(rows)), [f"{plain(names[entry], 20)}, {counts[entry]}" for entry in rows], fontsize=8)
        axes.set(xlabel="Wavelength (nm)", ylim=(len(rows) - 0.4, -0.6))
        axes.spines[["top", "right"]].set_visible(False)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.suptitle(plain(title))
    figure.supxlabel(basis, fontsize="small")
    return figure
