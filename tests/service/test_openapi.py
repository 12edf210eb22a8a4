"""Requests generated from the OpenAPI document get no 500, and no reply that breaks it."""

import os
import subprocess
from pathlib import Path

from tests.servers import LOWDIM

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]


def test_replies_keep_to_the_document(start_server, tmp_path):
    server = start_server({"LOWDIM_JOB_TIME_LIMIT_SECONDS": 2})
    job = server.client.run(method="pca", data=[[1, 2], [3, 5], [6, 7]])
    (tmp_path / "schemathesis.toml").write_text(
        f'[[operations]]\nexclude-method = "DELETE"\nparameters = {{ job_id = "{job["id"]}" }}\n'
    )
    examples = os.environ.get("OPENAPI_EXAMPLES")
    options = {
        "checks": ",".join(CHECKS),
        "phases": "examples,coverage,fuzzing" if examples else "examples,fuzzing",
        "max-examples": examples or 8,
        "seed": 0,
        "suppress-health-check": "all",
    }
    command = [Path(LOWDIM).with_name("schemathesis"), "run", f"{server.url}/openapi.json"]
    command += [f"--{name}={value}" for name, value in options.items()]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=1200)
    print(ended.stdout, ended.stderr)
    assert ended.returncode == 0
    assert "Traceback" not in server.log.read_text()
