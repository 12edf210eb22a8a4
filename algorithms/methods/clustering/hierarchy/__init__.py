"""Trees of merges, on which HDBSCAN and hierarchical clustering rest."""
