"""Clustering of scenes."""
