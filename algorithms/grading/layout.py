"""Grading the methods whose right answers share nothing but their quality."""

from algorithms.grading import codes, maps, projection
from algorithms.grading.case import Case
from algorithms.grading.marks import Theory


def theories(case: Case) -> list[Theory]:
    """What can be measured depends on what the method yields beside its embedding."""
    if "components" in case.reference.result.fields:
        return projection.theories(case)
    return codes.theories(case) if case.reference.method.reconstruct else maps.theories(case)
