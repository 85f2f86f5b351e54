"""The picture of a band selection."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hsiclust.plots.common import new_figure, plain, spectral_axis, with_gaps

_SPECTRUM, _CHOSEN, _OTHER, _LEFT_OUT = "#0072b2", "#d55e00", "#777777", "#e3e3e3"
_LABELS_ACROSS = 60


class Spectrum(NamedTuple):
    """A scene's bands. The last three are in the scene's units, and NaN for bands that were left out."""

    numbers: np.ndarray
    wavelengths: np.ndarray | None
    mean: np.ndarray
    deviation: np.ndarray
    noise: np.ndarray


def plot_bands(spectrum: Spectrum, chosen: np.ndarray, votes: np.ndarray | None, title: str) -> Figure:
    """The spectrum with the `chosen` bands (indices) on it, above the noise and any `votes` of each band."""
    heights = [3, 1] if votes is None else [3, 1, 1]
    figure = new_figure(10, 1.5 + sum(heights))
    panels = figure.subplots(len(heights), sharex=True, height_ratios=heights)
    for panel in panels:
        places = spectral_axis(panel, spectrum.numbers, spectrum.wavelengths)
        panel.label_outer()
    steps = np.diff(np.unique(places))
    step = float(np.median(steps)) if len(steps) else 1.0

    x, (mean, deviation, noise) = with_gaps(places, np.array([spectrum.mean, spectrum.deviation, spectrum.noise]))
    top = panels[0]
    top.plot(x, mean, color=_SPECTRUM, label="mean")
    top.fill_between(x, mean - deviation, mean + deviation, color=_SPECTRUM, alpha=0.2, lw=0, label="± 1 deviation")
    top.plot(places[chosen], spectrum.mean[chosen], "o", color=_CHOSEN, markersize=5, label="chosen")
    top.set_ylabel("Value")
    panels[1].semilogy(x, 100 * noise / deviation, color=_OTHER)
    panels[1].set_yticks([0.1, 1, 10, 100], ["0.1", "1", "10", "100"])
    panels[1].set(ylabel="Noise, % of\ndeviation", ylim=(0.09, 110))
    panels[1].minorticks_off()
    if votes is not None:
        colours = np.where(np.isin(np.arange(len(places)), chosen), _CHOSEN, _OTHER)
        panels[2].vlines(places, 0, 100 * np.nan_to_num(votes), colours, lw=2)
        panels[2].set(ylabel="Votes, %\nof patches", ylim=(0, 100))

    left_out = [(place - step / 2, step) for place in places[np.isnan(spectrum.mean)]]
    for panel in panels:
        across = {"transform": panel.get_xaxis_transform(), "zorder": 0}
        if left_out:
            panel.broken_barh(left_out, (0, 1), facecolor=_LEFT_OUT, edgecolor=_LEFT_OUT, label="left out", **across)
        panel.vlines(places[chosen], 0, 1, _CHOSEN, alpha=0.3, lw=0.8, **across)
    _number_bands(top, places[chosen], spectrum.numbers[chosen], np.ptp(places) / _LABELS_ACROSS)
    top.legend(frameon=False)
    figure.suptitle(plain(title))
    return figure


def _number_bands(axes: Axes, places: np.ndarray, numbers: np.ndarray, room: float) -> None:
    """Write the chosen bands' numbers along the top, but for those that would overlap."""
    order, labels, last = np.argsort(places), [], -np.inf
    for index in order:
        fits = places[index] - last >= 0.8 * room
        labels.append(str(numbers[index]) if fits else "")
        last = places[index] if fits else last
    axes.secondary_xaxis("top").set_xticks(places[order], labels, rotation=90, fontsize=8, color=_CHOSEN)
