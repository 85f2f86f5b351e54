"""Models of format 1, read into today's classes.

That format left some constants to the code. Their values are fixed here, whatever today's methods use.
"""

from typing import Any

from hsiclust.cube.bands import Bands
from hsiclust.features.extractors import Features, FieldMeans, MultiscaleMeans, PatchComponents, WindowPixels
from hsiclust.features.projection import Projection
from hsiclust.mapping.archive import Archive, Arrays
from hsiclust.mapping.estimators import Estimator
from hsiclust.mapping.estimators.kernel_dictionary import KernelDictionary
from hsiclust.mapping.estimators.prototypes import NearestPrototype
from hsiclust.mapping.model import Model

_SPHERE_RADIUS = 1.0
_STAGES = ((7, 8), (15, 10), (31, 16))
_WINDOW_RADII = (0, 1, 2, 4)
_SPARSITY = 16
_TOLERANCE_AN_ATOM = 4e-5


def from_format_1(archive: Archive) -> Model:
    content = archive.content
    labeller = _fields(content["labeller"], archive.arrays)
    features, estimator = _classification(labeller) if "dictionary" in labeller else _clustering(labeller)
    return Model(
        features=features,
        estimator=estimator,
        bands=Bands(**_fields(content["bands"], archive.arrays)),
        value_range=tuple(content["value_range"]),
        values=_fields(content["values"], archive.arrays),
        names=dict(content["names"]),
        colours={value: (red, green, blue) for value, (red, green, blue) in content["colours"]},
        record=content["record"],
    )


def _fields(value: Any, arrays: Arrays) -> Any:
    """A stored class as a dict of its fields."""
    if not isinstance(value, dict):
        return value
    if "array" in value:
        return arrays[value["array"]]
    return {name: _fields(field, arrays) for name, field in value["fields"].items()}


def _projection(features: dict[str, Any]) -> Projection:
    stored = features["projection"]
    return Projection(stored["axes"], stored["centre"], brightness_power=0.5 if stored["even"] else 0.0)


def _clustering(labeller: dict[str, Any]) -> tuple[Features, Estimator]:
    stored, estimator = labeller["features"], NearestPrototype(labeller["centres"], labeller["bounds"])
    if "guides" in stored:
        return FieldMeans(_projection(stored), stored["guides"], stored["halo"], _SPHERE_RADIUS), estimator
    return PatchComponents(_projection(stored), stored["axes"], stored["halo"]), estimator


def _classification(labeller: dict[str, Any]) -> tuple[Features, Estimator]:
    stored, dictionary, scale = labeller["features"], labeller["dictionary"], labeller["scale"]
    tolerance = _TOLERANCE_AN_ATOM * len(dictionary["atoms"])
    estimator = KernelDictionary(**dictionary, sparsity=_SPARSITY, tolerance=tolerance)
    if labeller["joint"] and scale:
        return WindowPixels(_projection(stored), _WINDOW_RADII[scale]), estimator
    return MultiscaleMeans(_projection(stored), stored["typical_change"], _STAGES[:scale]), estimator
