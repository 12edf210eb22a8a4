"""UMAP (McInnes, Healy and Melville, 2018), with a module for each stage."""
