"""The `lowdim` command."""
