"""The picture of a band selection."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator

from hsiclust.plots.common import new_figure, plain, spectral_axis, with_gaps

_SPECTRUM, _CHOSEN, _OTHER, _LEFT_OUT = "#0072b2", "#d55e00", "#777777", "#e3e3e3"
_LABELS_ACROSS = 60
_CURVE_HEIGHT = 2.2


class Spectrum(NamedTuple):
    """A scene's bands. The last three are in the scene's units, and NaN for bands that were left out."""

    numbers: np.ndarray
    wavelengths: np.ndarray | None
    mean: np.ndarray
    deviation: np.ndarray
    noise: np.ndarray


def plot_bands(
    spectrum: Spectrum,
    chosen: np.ndarray,
    votes: np.ndarray | None,
    title: str,
    width: float | None = None,
    curve: tuple[np.ndarray, np.ndarray] | None = None,
) -> Figure:
    """The spectrum with the `chosen` bands (indices) on it, above the noise and any `votes` of each band.

    With a `width`, the bands are drawn as filters. A `curve` of counts and unexplained shares gets a panel of its own.
    """
    heights = [3, 1] if votes is None else [3, 1, 1]
    height = 1.5 + sum(heights)
    figure = new_figure(10, height + (_CURVE_HEIGHT if curve else 0))
    if curve:
        grid = figure.add_gridspec(2, height_ratios=[height, _CURVE_HEIGHT])
        upper, lower = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
        panels = upper.subplots(len(heights), sharex=True, height_ratios=heights)
        _draw_curve(lower.subplots(), *curve, len(chosen))
    else:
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
    if width:
        spans = [(place - width / 2, width) for place in places[chosen]]
        top.broken_barh(spans, (0, 1), facecolor=_CHOSEN, alpha=0.15, transform=top.get_xaxis_transform(), zorder=0)
    unit = "" if spectrum.wavelengths is None else " nm"
    _name_bands(top, places[chosen], unit, np.ptp(places) / _LABELS_ACROSS)
    top.legend(frameon=False)
    figure.suptitle(plain(title))
    return figure


def _draw_curve(axes: Axes, counts: np.ndarray, unexplained: np.ndarray, chosen: int) -> None:
    axes.semilogy(counts, 100 * np.maximum(unexplained, 1e-5), ".-", color=_SPECTRUM)
    axes.axvline(chosen, color=_CHOSEN, label=f"{chosen} are enough")
    axes.set(xlabel="Number of bands", ylabel="Signal missed,\n% of variance")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False)


def _name_bands(axes: Axes, places: np.ndarray, unit: str, room: float) -> None:
    """Write the chosen bands' wavelengths or numbers along the top, except for those that would overlap."""
    order, labels, last = np.argsort(places), [], -np.inf
    for index in order:
        fits = places[index] - last >= 0.8 * room
        labels.append(f"{places[index]:.0f}{unit}" if fits else "")
        last = places[index] if fits else last
    axes.secondary_xaxis("top").set_xticks(places[order], labels, rotation=90, fontsize=8, color=_CHOSEN)
