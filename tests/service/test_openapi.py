"""Requests generated from the OpenAPI document get no 500, and no reply that breaks it."""

import os

import pytest
import schemathesis
from hypothesis import HealthCheck, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

CHECKS = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]


@pytest.fixture(scope="module")
def document(server):
    return schemathesis.openapi.from_url(f"{server.url}/openapi.json")


@pytest.fixture(scope="module")
def finished(server):
    return server.client.run(method="pca", data=[[1, 2], [3, 5], [6, 7]])["id"]


generated = schemathesis.pytest.from_fixture("document")


@generated.parametrize()
@settings(
    max_examples=int(os.environ.get("OPENAPI_EXAMPLES", 8)), suppress_health_check=list(HealthCheck)
)
def test_replies_keep_to_the_document(case, finished):
    if "job_id" in (case.path_parameters or {}) and case.method != "DELETE":
        case.path_parameters["job_id"] = finished
    case.call_and_validate(checks=CHECKS)
