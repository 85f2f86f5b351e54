"""Classifying a scene from labelled pixels."""
