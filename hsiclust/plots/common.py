"""What every figure shares. Figures are made without pyplot, so they need no display and leave no global state."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

DPI = 110


class Picture(Figure):
    """A figure that shows itself in a notebook, whether or not pyplot has been imported."""

    def _repr_png_(self) -> bytes:
        return png(self)


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of this size in inches."""
    return Picture(figsize=(width, height), dpi=DPI, layout="constrained", facecolor="white")


def plain(text: object, longest: int = 60) -> str:
    """A user's text for a figure: shortened, and never taken for a formula or for a hidden legend entry."""
    text = " ".join(str(text).split())
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def png(figure: Figure) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="png")
    return buffer.getvalue()


def spectral_axis(axes: Axes, numbers: np.ndarray, wavelengths: np.ndarray | None) -> np.ndarray:
    """Label the x axis, and give the bands' places on it."""
    axes.set_xlabel("Band" if wavelengths is None else "Wavelength (nm)")
    axes.spines[["top", "right"]].set_visible(False)
    return numbers.astype(float) if wavelengths is None else wavelengths


def with_gaps(places: np.ndarray, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Spectra along the last axis in order of place, broken by NaN where bands are missing from a dense series."""
    order = np.argsort(places, kind="stable")
    steps = np.diff(places[order])
    gaps = np.flatnonzero(steps > 3.5 * np.median(steps)) + 1 if len(places) > 40 else np.zeros(0, int)
    return np.insert(places[order].astype(float), gaps, np.nan), np.insert(values[..., order], gaps, np.nan, axis=-1)
