"""Grading a student's answer against a finished fit."""
