"""Nearest neighbours: the metrics, the index and the graph."""
