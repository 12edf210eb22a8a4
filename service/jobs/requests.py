"""The members of each request, once its data has been taken out."""

from functools import cache
from typing import Annotated, Any, cast

from pydantic import Field, create_model

from algorithms.core.validation import Strict
from algorithms.operations.catalog import OPERATIONS
from service.helpers.backend import Backend
from worker.store.records import JobRecord

MAX_NAME_LENGTH = 200
_TEN_YEARS = 10 * 365 * 86400


class DatasetRequest(Strict):
    name: Annotated[str, Field(max_length=MAX_NAME_LENGTH)] | None = None
    """Your own name for it."""


class RetentionOptions(DatasetRequest):
    ttl: Annotated[float, Field(gt=0, le=_TEN_YEARS)] | None = None
    """Seconds to keep the job after it ends; by default it is kept until deleted."""


class DatasetReference(Strict):
    dataset: str | None = None
    """A dataset's id, or a finished job's, which means its embedding."""


@cache
def request_model(name: str) -> type[RetentionOptions]:
    """The members of a request for the named operation."""
    operation = OPERATIONS[name]
    reference = [DatasetReference] if operation.rows_member == "data" else []
    bases: Any = (RetentionOptions, *reference, operation.options)
    return cast(type[RetentionOptions], create_model(f"{name.title()}Request", __base__=bases))


def encode_options(backend: Backend, job: JobRecord) -> bytes:
    """The operation's options, without those that the request left at their defaults."""
    spec, _ = backend.store.details(job)
    names = set(OPERATIONS[job.operation].options.model_fields)
    return spec.model_dump_json(include=names, exclude_defaults=True).encode()
