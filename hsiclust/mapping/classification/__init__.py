"""Classifying a scene from labelled pixels, with KSRC."""

from hsiclust.mapping.classification.labeller import SparseLabeller

__all__ = ["SparseLabeller"]
