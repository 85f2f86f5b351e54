"""The picture of a comparison of band selections."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure

from hsiclust.plots.common import new_figure, plain

_COLOURS = ("#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vPX*"
_PANELS = ("Spectra only", "With spatial features")


def plot_comparison(names: Sequence[str], counts: np.ndarray, accuracies: np.ndarray, title: str, basis: str) -> Figure:
    """`accuracies` are (entries, 2, draws), by spectra and then with spatial features. The last is of all bands."""
    figure = new_figure(11, 4.8)
    means, deviations = accuracies.mean(2), accuracies.std(2)
    series, ticks = list(dict.fromkeys(names[:-1])), np.unique(counts[:-1])
    places = counts.astype(float)
    for count in ticks:  # keeps the bars at one count apart
        same = np.flatnonzero(counts[:-1] == count)
        places[same] += 0.01 * max(np.ptp(ticks), 1) * (np.arange(len(same)) - (len(same) - 1) / 2)
    panels = figure.subplots(1, 2)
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
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.suptitle(plain(title))
    figure.supxlabel(basis, fontsize="small")
    return figure
