"""The inputs: tables, their matrices and their summaries."""
