"""The members of each request, once its data has been taken out."""

from typing import Annotated

from pydantic import Field

from algorithms.core.validation import Strict
from algorithms.spec import CheckOptions, FitOptions, ReconstructOptions, SweepOptions

MAX_NAME_LENGTH = 200
_TEN_YEARS = 10 * 365 * 86400


class DatasetRequest(Strict):
    name: Annotated[str, Field(max_length=MAX_NAME_LENGTH)] | None = None
    """Your own name for it."""


class RetentionOptions(DatasetRequest):
    ttl: Annotated[float, Field(gt=0, le=_TEN_YEARS)] | None = None
    """Seconds to keep the job after it ends; by default it is kept until deleted."""


class TransformRequest(RetentionOptions):
    dataset: str | None = None
    """A dataset's id, or a finished job's, which means its embedding."""


class JobRequest(FitOptions, TransformRequest):
    pass


class SweepRequest(SweepOptions, TransformRequest):
    pass


class ReconstructRequest(ReconstructOptions, RetentionOptions):
    pass


class CheckRequest(CheckOptions, RetentionOptions):
    pass
