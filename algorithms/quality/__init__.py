"""Scores of how faithful an embedding or a clustering is."""
