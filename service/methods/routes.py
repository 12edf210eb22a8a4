from functools import cache

from fastapi import Response

from algorithms.catalog import METHODS
from algorithms.methods.method import AnyMethod
from algorithms.operations.catalog import operations_on
from service.http.access import Owner
from service.http.replies import Page
from service.http.routing import resource
from service.methods.schemas import MethodInfo, ResultField

router = resource("methods")


@router.get("/methods", response_model=Page[MethodInfo])
async def list_methods(_: Owner) -> Response:
    """Each method with the JSON Schema of its parameters, its result fields and its operations."""
    return _catalog().respond()


@cache
def _catalog() -> Page[MethodInfo]:
    return Page[MethodInfo](items=list(map(_describe, METHODS.values())), next=None)


def _describe(method: AnyMethod) -> MethodInfo:
    fields = [
        ResultField(
            name=field.name,
            axes=list(field.axes),
            type=field.type,
            description=field.description,
            extra=field.extra,
            graded=field.up_to is not None,
        )
        for field in method.result_fields.values()
    ]
    return MethodInfo(
        name=method.name,
        title=method.title,
        description=method.description,
        kind=method.output.kind,
        params=method.params.model_json_schema(),
        example=dict(method.example),
        result_fields=fields,
        extras=method.extras,
        operations=operations_on(method),
        needs_training=method.needs_training,
        takes_sparse=method.takes_sparse,
        criterion=method.criterion.name,
        criteria={name: criterion.name for name, criterion in method.criteria.items()},
    )
