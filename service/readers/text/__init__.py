"""Formats that are text: delimited tables, JSON, and their relatives."""
