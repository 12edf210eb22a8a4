"""Grading whole assignments: reading their files, running students' code, and reporting."""
