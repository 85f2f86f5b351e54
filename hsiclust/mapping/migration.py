"""Models of format 1, read into today's classes.

That format left some constants to the code. Their values are fixed here, whatever today's methods use.
"""

from typing import Any

import numpy as np

from hsiclust.cube.bands import Bands
from hsiclust.features.extractors import Features, FieldMeans, MultiscaleMeans, PatchComponents, WindowPixels
from hsiclust.features.novelty import Novelty
from hsiclust.features.projection import Projection
from hsiclust.mapping.archive import Archive, Arrays
from hsiclust.mapping.estimators import Estimator
from hsiclust.mapping.estimators.kernel_dictionary import KernelDictionary
from hsiclust.mapping.estimators.prototypes import NearestPrototype
from hsiclust.mapping.model import Model

_SPHERE_RADIUS = 1.0
_STAGES = ((7, 8), (15, 10), (31, 16))
_WINDOW_RADII = (0, 1, 2, 4)
# Format 1 holds no spectra, so a pixel is Unknown only if it lies this many of the scene's deviations from all
# prototypes or atoms: in all features together for a clustering, and in each component for a classification.
_CLUSTER_RADIUS, _CLASS_RADIUS = 5.0, 30.0
_SPARSITY = 16
_TOLERANCE_AN_ATOM = 4e-5


def from_format_1(archive: Archive) -> Model:
    content = archive.content
    labeller = _fields(content["labeller"], archive.arrays)
    features, estimator, novelty = _classification(labeller) if "dictionary" in labeller else _clustering(labeller)
    return Model(
        features=features,
        estimator=estimator,
        novelty=novelty,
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


def _clustering(labeller: dict[str, Any]) -> tuple[Features, Estimator, Novelty]:
    stored, centres = labeller["features"], labeller["centres"]
    projection, estimator = _projection(stored), NearestPrototype(centres, labeller["bounds"])
    components = np.eye(len(projection.centre))
    if "guides" in stored:
        off_the_sphere = centres[:, :-1] / centres[:, -1:] * _SPHERE_RADIUS
        novelty = _novelty(components[:, stored["guides"] :], off_the_sphere, _CLUSTER_RADIUS)
        return FieldMeans(projection, stored["guides"], stored["halo"], _SPHERE_RADIUS), estimator, novelty
    width = 2 * stored["halo"] + 1
    middle_pixels = (centres @ stored["axes"].T).reshape(len(centres), width**2, -1)[:, width**2 // 2]
    novelty = _novelty(width * components, width * middle_pixels, _CLUSTER_RADIUS)
    return PatchComponents(projection, stored["axes"], stored["halo"]), estimator, novelty


def _novelty(whitening: np.ndarray, centres: np.ndarray, radius: float) -> Novelty:
    return Novelty(whitening.astype(np.float32), centres.astype(np.float32), np.full(len(centres), radius, np.float32))


def _classification(labeller: dict[str, Any]) -> tuple[Features, Estimator, Novelty]:
    stored, dictionary, scale = labeller["features"], labeller["dictionary"], labeller["scale"]
    tolerance = _TOLERANCE_AN_ATOM * len(dictionary["atoms"])
    estimator = KernelDictionary(**dictionary, sparsity=_SPARSITY, tolerance=tolerance)
    deviations, own = stored["deviations"], slice(len(stored["deviations"]))  # a sample starts with its own pixel
    pixels = dictionary["atoms"][:, own] @ np.linalg.pinv(dictionary["metric"][own, own]) + dictionary["centre"][own]
    novelty = _novelty(np.diag(1 / deviations), pixels / deviations, _CLASS_RADIUS)
    if labeller["joint"] and scale:
        return WindowPixels(_projection(stored), _WINDOW_RADII[scale]), estimator, novelty
    return MultiscaleMeans(_projection(stored), stored["typical_change"], _STAGES[:scale]), estimator, novelty
