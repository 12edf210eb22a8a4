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
from algorithms.data.table import Label
from algorithms.grading.report import Verdict
from algorithms.methods.method import Method
from algorithms.results import SWEEP_FIELDS, result_fields
from service.jobs import requests
from service.readers import ReadOptions
from worker.problem import Problem

Schema = dict[str, Any]

_EXAMPLE_ROWS = [
    [round(centre + ((row * 7 + column * 3) % 5 - 2) * 0.1 * (1 + row * column % 3), 2)
     for column, centre in enumerate(centres)]
    for row, centres in enumerate([(5, 3, 1, 0), (6, 2, 4, 1), (7, 3, 6, 2)] * 4)
]  # fmt: skip
_EXAMPLE_DATA = {"data": _EXAMPLE_ROWS, "labels": ["a", "b", "c"] * 4}
_FILE = {"type": "string", "contentMediaType": "application/octet-stream"}
_JSON_TEXT = {"type": "string", "description": "JSON text."}
_FORM_MEMBERS = {
    "fit": ("method", "params", "prepare", "extras", "seed"),
    "sweep": ("method", "params", "prepare", "extras", "seed", "over"),
    "transform": (),
    "reconstruct": ("align_row",),
}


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


class TransformBody(InlineData, requests.TransformRequest):
    pass


class SweepBody(InlineData, requests.SweepRequest):
    pass


class ReconstructBody(requests.ReconstructRequest):
    embedding: list[list[float]] | str
    """Codes, or the id of a dataset or a job that holds them."""


class CheckBody(requests.CheckRequest):
    pass


def dataset_body() -> Schema:
    options = _read_options() | {"name": {"type": "string"}}
    content = {
        "multipart/form-data": _form(),
        "application/json": {"schema": _ref("DatasetBody"), "example": _EXAMPLE_DATA},
        "application/octet-stream": {"schema": _FILE},
    }
    return {
        "parameters": [{"name": n, "in": "query", "schema": each} for n, each in options.items()],
        "requestBody": {"required": True, "content": content},
    }


def job_body(operation: str) -> Schema:
    json: Schema = {"schema": _ref(f"{operation.title()}Body")}
    if operation == "fit":
        json["examples"] = {
            name: {
                "summary": method.title,
                "value": {"method": name, "params": dict(method.example), **_EXAMPLE_DATA},
            }
            for name, method in METHODS.items()
        }
    elif operation == "sweep":
        json["example"] = {"method": "kmeans", "over": {"n_clusters": [2, 3, 4]}, **_EXAMPLE_DATA}
    content = {"application/json": json}
    if operation in _FORM_MEMBERS:
        content["multipart/form-data"] = _form(*_FORM_MEMBERS[operation], "ttl")
    return {"requestBody": {"required": True, "content": content}}


def build_document(app: FastAPI) -> Schema:
    document = get_openapi(
        title=app.title, version=app.version, description=app.description, routes=app.routes
    )
    jobs = {name: _job_model(method) for name, method in METHODS.items()}
    bodies = (DatasetBody, TransformBody, SweepBody, ReconstructBody, CheckBody)
    models: list[type[BaseModel]] = [*bodies, *jobs.values(), Problem, Verdict]
    _, ours = models_json_schema(
        [(model, "validation") for model in models],
        ref_template=_ref("{model}")["$ref"],
    )
    results = {
        f"{_title(method)}Result": _result_schema(*result_fields(method).values())
        for method in METHODS.values()
    } | {"SweepResult": _result_schema(*SWEEP_FIELDS)}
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


def _title(method: Method[Any]) -> str:
    return method.name.title().replace("_", "")


def _job_model(method: Method[Any]) -> type[BaseModel]:
    params = create_model(f"{_title(method)}Parameters", __base__=method.params)
    is_needed = any(member.is_required() for member in params.model_fields.values())
    return create_model(
        f"{_title(method)}Job",
        __base__=(InlineData, requests.JobRequest),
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


def _form(*members: str) -> Schema:
    properties = {
        "file": _FILE,
        "labels": _FILE | {"description": "A second file with one label a row."},
        **dict.fromkeys(members, _JSON_TEXT),
        "name": {"type": "string"},
        **_read_options(),
    }
    required = ["file", *(name for name in ("method", "over") if name in members)]
    if "method" in members:
        properties["method"] = {"type": "string", "enum": list(METHODS)}
    return {"schema": {"type": "object", "properties": properties, "required": required}}
