"""The parts of the OpenAPI document that follow from the catalog.

Bodies are streamed and read by our own code, so FastAPI cannot see their types by itself.
"""

from typing import Any, Literal

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel, create_model
from pydantic import Field as Member
from pydantic.json_schema import models_json_schema

from algorithms.catalog import METHODS
from algorithms.core.fields import Field
from algorithms.core.validation import Strict
from algorithms.data.labels import Label
from algorithms.grading.report import Verdict
from algorithms.methods.method import AnyMethod
from algorithms.operations.catalog import OPERATIONS
from algorithms.operations.operation import AnyOperation
from service.http.bodies import json_members
from service.http.problems import Problem
from service.jobs import requests
from service.readers import ReadOptions

Schema = dict[str, Any]

_EXAMPLE_ROWS = [
    [round(centre + ((row * 7 + column * 3) % 5 - 2) * 0.1 * (1 + row * column % 3), 2)
     for column, centre in enumerate(centres)]
    for row, centres in enumerate([(5, 3, 1, 0), (6, 2, 4, 1), (7, 3, 6, 2)] * 4)
]  # fmt: skip
_EXAMPLE_DATA = {"data": _EXAMPLE_ROWS, "labels": ["a", "b", "c"] * 4}
_FILE = {"type": "string", "contentMediaType": "application/octet-stream"}
_TEXT: Schema = {"type": "string"}
_JSON_TEXT = {"type": "string", "description": "JSON text."}


def _ref(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}


RESULT_SCHEMA = _ref("Result")


class InlineData(Strict):
    data: list[list[float | None]] | list[dict[str, Any]] | None = None
    """Rows of numbers, or records; null is a missing value."""
    labels: list[Label | None] | None = None
    columns: list[str] | None = None


class DatasetBody(InlineData, requests.DatasetRequest):
    pass


class InlineCodes(Strict):
    embedding: list[list[float]] | str
    """Codes, or the id of a dataset or a job that holds them."""


def dataset_body() -> Schema:
    options = _read_options() | {"name": {"type": "string"}}
    content = {
        "multipart/form-data": _form(requests.DatasetRequest),
        "application/json": {"schema": _ref("DatasetBody"), "example": _EXAMPLE_DATA},
        "application/octet-stream": {"schema": _FILE},
    }
    return {
        "parameters": [{"name": n, "in": "query", "schema": each} for n, each in options.items()],
        "requestBody": {"required": True, "content": content},
    }


def job_body(operation: AnyOperation) -> Schema:
    json: Schema = {"schema": _ref(f"{operation.name.title()}Body")}
    if operation.name == "fit":
        json["examples"] = {
            name: {
                "summary": method.title,
                "value": {"method": name, "params": dict(method.example), **_EXAMPLE_DATA},
            }
            for name, method in METHODS.items()
        }
    elif operation.name == "sweep":
        json["example"] = {"method": "kmeans", "over": {"n_clusters": [2, 3, 4]}, **_EXAMPLE_DATA}
    content = {"application/json": json}
    if operation.rows_member:
        content["multipart/form-data"] = _form(requests.request_model(operation.name))
    return {"requestBody": {"required": True, "content": content}}


def build_document(app: FastAPI) -> Schema:
    document = get_openapi(
        title=app.title, version=app.version, description=app.description, routes=app.routes
    )
    jobs = {name: _job_model(method) for name, method in METHODS.items()}
    bodies = [_body_model(each) for each in OPERATIONS.values() if each.name != "fit"]
    models: list[type[BaseModel]] = [DatasetBody, *bodies, *jobs.values(), Problem, Verdict]
    _, ours = models_json_schema(
        [(model, "validation") for model in models],
        ref_template=_ref("{model}")["$ref"],
    )
    results = {
        f"{_title(method)}Result": _result_schema(
            *method.result_fields.values(), *method.transform_fields
        )
        for method in METHODS.values()
    }
    for operation in OPERATIONS.values():
        own = [operation.fields(method) for method in METHODS.values()]
        if own[0] and all(each == own[0] for each in own):  # the same fields for every method
            results[f"{operation.name.title()}Result"] = _result_schema(*own[0].values())
    schemas = document["components"]["schemas"]
    schemas |= ours["$defs"] | results
    schemas["Result"] = {"anyOf": [_ref(name) for name in (*results, "Verdict")]}
    schemas["Job"]["properties"]["result"] |= RESULT_SCHEMA
    schemas["FitBody"] = {
        "oneOf": [_ref(model.__name__) for model in jobs.values()],
        "discriminator": {
            "propertyName": "method",
            "mapping": {name: _ref(model.__name__)["$ref"] for name, model in jobs.items()},
        },
    }
    return document


def _title(method: AnyMethod) -> str:
    return method.name.title().replace("_", "")


def _body_model(operation: AnyOperation) -> type[BaseModel]:
    inline = {"data": InlineData, "embedding": InlineCodes}.get(operation.rows_member or "")
    bases: Any = (*filter(None, [inline]), requests.request_model(operation.name))
    return create_model(f"{operation.name.title()}Body", __base__=bases)


def _job_model(method: AnyMethod) -> type[BaseModel]:
    params = create_model(f"{_title(method)}Parameters", __base__=method.params)
    is_needed = any(member.is_required() for member in params.model_fields.values())
    return create_model(
        f"{_title(method)}Job",
        __base__=(InlineData, requests.request_model("fit")),
        __doc__=method.description,
        method=(Literal[method.name], ...),  # type: ignore[arg-type]
        params=(params, ... if is_needed else Member(default_factory=dict)),
    )


def _result_schema(*fields: Field) -> Schema:
    """No field is required: `?fields=` chooses some, and a transform has only a few."""
    properties = {}
    for field in fields:
        nullable = field.optional or "value" in field.axes or not field.axes
        kinds = [field.type, "null"] if nullable else field.type
        schema: Schema = {} if field.type == "any" or field.axes_by else {"type": kinds}
        for _ in field.axes[: 1 if field.axes_by else None]:
            schema = {"type": "array", "items": schema}
        shape = f" Axes: {' × '.join(field.axes)}." if field.axes else ""
        properties[field.name] = schema | {"description": field.description + shape}
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _read_options() -> Schema:
    return {
        name: {"type": "string", "description": member.description}
        for name, member in ReadOptions.model_fields.items()
    }


def _form(model: type[BaseModel]) -> Schema:
    members = {name: each for name, each in model.model_fields.items() if name != "dataset"}
    properties = {
        "file": _FILE,
        "labels": _FILE | {"description": "A second file with one label a row."},
        **{name: _JSON_TEXT if name in json_members(model) else _TEXT for name in members},
        **_read_options(),
    }
    if "method" in members:
        properties["method"] = _TEXT | {"enum": list(METHODS)}
    required = ["file", *(name for name, each in members.items() if each.is_required())]
    return {"schema": {"type": "object", "properties": properties, "required": required}}
