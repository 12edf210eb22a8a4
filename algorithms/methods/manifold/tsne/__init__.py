"""t-SNE by stage: rows, neighbours, affinities, forces, optimiser, and placing new rows.

`method` and `params` are light. The stages import Numba, so `method` loads them on first use.
"""
