"""`/v1/methods`: the catalog."""
