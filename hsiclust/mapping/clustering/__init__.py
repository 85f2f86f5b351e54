"""Clustering of scenes. Importing it declares the classes that a saved clustering holds."""

from hsiclust.mapping.clustering.fit import cluster

__all__ = ["cluster"]
