"""The accuracy of a map."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import xarray as xr
from numpy.typing import NDArray

from hsiclust.assess.pictures import Pictures, colours_of
from hsiclust.assess.report import report_page
from hsiclust.errors import HsiclustError
from hsiclust.io.maps import write_map
from hsiclust.io.staging import PathLike, write_text
from hsiclust.labels.classes import listing

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Matching = Literal["none", "one-to-one", "majority"]
TRAINING_DATA = "training data"
_SCORES = ("oa", "aa", "kappa", "nmi", "ari", "purity", "entropy")


@dataclass(frozen=True)
class ClassAccuracy:
    """One class's accuracies, or None where it has no pixel to judge by, and what became of its other labels."""

    value: int
    name: str
    n: int
    producers_accuracy: float | None  # the share of its reference pixels that the map found
    users_accuracy: float | None  # the share of the scored pixels mapped as this class that are of it
    outside: int
    no_data: int
    contested: int
    training: int


@dataclass(frozen=True, repr=False, eq=False)
class Accuracy:
    """How well a map agrees with reference labels. Scores are fractions.

    Attributes
    ----------
    oa, aa, kappa : float
        Overall accuracy, the mean producer's accuracy of the classes, and Cohen's kappa.
    oa_interval : (float, float)
        A 95% interval for `oa` that takes the reference's regions, not its pixels, as independent.
    nmi, ari, purity, entropy : float
        Clustering scores, which need no matching.
    n, groups : int
        The scored pixels, and the connected regions that they form.
    validation : str
        Which pixels those were.
    per_class : tuple of ClassAccuracy
        The figures of each class.
    confusion : ndarray
        A row for each reference class and a column for each mapped class, both in the order of `per_class`. A last
        column holds Unknown and the clusters without a class, if there are any.
    clusters : dict
        Each cluster's class value, after matching.
    unknown : int
        The scored pixels that the map calls Unknown, which are errors.

    Examples
    --------
    >>> import hsiclust as hc
    >>> accuracy = hc.evaluate([[1, 1, 2, 2]], [[1, 1, 1, 2]], match=False)
    >>> accuracy.oa, accuracy.confusion.tolist()
    (0.75, [[2, 1], [0, 1]])
    """

    oa: float
    oa_interval: tuple[float, float]
    aa: float
    kappa: float
    nmi: float
    ari: float
    purity: float
    entropy: float
    n: int
    groups: int
    per_class: tuple[ClassAccuracy, ...]
    confusion: NDArray[np.int64]
    validation: str
    pictures: Pictures
    matching: Matching = "none"
    clusters: Mapping[int, int] = field(default_factory=dict)
    unknown: int = 0
    notes: tuple[str, ...] = ()
    title: str = ""
    files: tuple[Path, ...] = ()
    classified: xr.DataArray | None = None  # after matching by majority, the map of classes

    @property
    def is_training(self) -> bool:
        """Whether these figures only tell how well the map fits the labels that it was made from."""
        return self.validation == TRAINING_DATA

    @property
    def unscored(self) -> dict[str, int]:
        """How many labelled pixels were left out, by reason."""
        reasons = ("outside", "no_data", "contested", "training")
        return {reason: sum(getattr(entry, reason) for entry in self.per_class) for reason in reasons}

    @property
    def headline(self) -> str:
        """The main scores on one line."""
        low, high = self.oa_interval
        return f"OA {self.oa:.3f} (95% interval {low:.3f} to {high:.3f}), AA {self.aa:.3f}, kappa {self.kappa:.3f}"

    @property
    def basis(self) -> str:
        """The sample and the scheme."""
        regions = f" in {self.groups:,} region{'s' * (self.groups > 1)}" if self.groups < self.n else ""
        matched = {"none": "", "one-to-one": "; clusters matched one to one", "majority": "; clusters by majority"}
        scheme = "TRAINING DATA, not an accuracy" if self.is_training else self.validation
        return f"{self.n:,} pixel{'s' * (self.n > 1)}{regions}; {scheme}{matched[self.matching]}"

    def class_table(self) -> tuple[list[str], list[list[str]]]:
        """Titles and rows to show, with a column for each reason that labels went unscored."""
        lost = [reason for reason, count in self.unscored.items() if count]
        titles = [
            "Class",
            "Pixels",
            "Producer's",
            "User's",
            *(reason.replace("_", " ").capitalize() for reason in lost),
        ]
        rows = []
        for entry in self.per_class:
            shares = [
                "-" if share is None else f"{share:.3f}" for share in (entry.producers_accuracy, entry.users_accuracy)
            ]
            rows.append([entry.name, f"{entry.n:,}", *shares, *(f"{getattr(entry, reason):,}" for reason in lost)])
            if self.matching != "none":
                rows[-1].append(listing(cluster for cluster, value in self.clusters.items() if value == entry.value))
        return titles + ["Clusters"] * (self.matching != "none"), rows

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            **{name: getattr(self, name) for name in (*_SCORES, "n", "groups", "unknown", "validation", "matching")},
            "oa_interval": list(self.oa_interval),
            "per_class": [asdict(entry) for entry in self.per_class],
            "confusion": self.confusion.tolist(),
            "clusters": {str(cluster): value for cluster, value in self.clusters.items()},
            "unscored": self.unscored,
            "notes": list(self.notes),
        }

    def plot(self) -> "Figure":
        """The reference, the map and the errors side by side, with a legend and the scores."""
        from hsiclust.plots.accuracy import plot_accuracy

        return plot_accuracy(*self.pictures.panels(), title=self.headline, subtitle=self.basis)

    def write_report(self, path: PathLike, overwrite: bool = False) -> None:
        """Write one HTML page that needs no other file: the figure, the scores and the tables."""
        heading = "Fit to training data" if self.is_training else "Map accuracy"
        colours = colours_of(self.pictures.classes)
        page = report_page(
            self.to_dict(), heading, self.title, self.basis, self.class_table(), colours, self._repr_png_()
        )
        write_text(path, page, overwrite=overwrite, inputs=self.files)

    def write_map(self, path: PathLike, overwrite: bool = False) -> None:
        """Write the map of classes that matching by majority made."""
        if self.classified is None:
            raise HsiclustError('Only evaluate(..., match="majority") makes a map of classes.')
        write_map(self.classified, path, overwrite=overwrite, inputs=self.files)

    def __repr__(self) -> str:
        pairing = f"NMI {self.nmi:.3f}, ARI {self.ari:.3f}, purity {self.purity:.3f}, entropy {self.entropy:.3f}"
        return "\n".join([self.headline, *[pairing] * (self.matching != "none"), self.basis, *self.notes])

    def _repr_png_(self) -> bytes:
        from hsiclust.plots.common import png

        return png(self.plot())
