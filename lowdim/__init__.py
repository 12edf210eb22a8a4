"""Dimensionality reduction and clustering."""
