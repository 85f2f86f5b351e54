"""What a user can choose, and its limits."""

from dataclasses import dataclass
from numbers import Integral

from hsiclust.errors import HsiclustError

METHODS = ("ddl-ssc", "ddl-kmeans", "kmeans")
MOST_CLUSTERS = 500
WIDEST_SCALE = 129


@dataclass(frozen=True)
class Settings:
    """The arguments of `cluster`, checked. None leaves `k` or `spatial_scale` to be chosen from the data."""

    k: int | None
    method: str
    seed: int
    spatial_scale: int | None
    patch: int | None
    layers: int
    joint: bool

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise HsiclustError(f"There is no clustering method {self.method!r}. Choose from {', '.join(METHODS)}.")
        if self.patch is not None and self.spatial_scale is not None:
            raise HsiclustError("Patch features take the place of the spatial scale. Give only one of the two.")
        if self.k is not None:
            self._whole("k", range(2, MOST_CLUSTERS + 1), f'from 2 to {MOST_CLUSTERS}, or "auto"')
        if self.spatial_scale is not None:
            self._whole("spatial_scale", range(1, WIDEST_SCALE + 1), f"of pixels from 1 to {WIDEST_SCALE}")
        if self.patch is not None:
            self._whole("patch", range(3, 8, 2), "of pixels: 3, 5 or 7")
        self._whole("layers", range(1, 5), "from 1 to 4")
        self._whole("seed", range(2**32), f"from 0 to {2**32 - 1}")
        object.__setattr__(self, "joint", bool(self.joint))

    def _whole(self, name: str, allowed: range, wanted: str) -> None:
        value = getattr(self, name)
        if not isinstance(value, Integral) or int(value) not in allowed:
            raise HsiclustError(f"{name} cannot be {value!r}. Give a whole number {wanted}.")
        object.__setattr__(self, name, int(value))  # numpy's integers do not go into JSON
