"""Label layers: rasters and vectors of known classes, placed on a scene's grid."""

from hsiclust.labels.opening import open_label_pair, open_labels, open_mask

__all__ = ["open_label_pair", "open_labels", "open_mask"]
