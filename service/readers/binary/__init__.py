"""Formats that a library parses: arrays, HDF5, Parquet and workbooks."""
