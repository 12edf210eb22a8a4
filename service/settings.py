"""The API's settings, which include the workers'. Each is read from `LOWDIM_<NAME>`."""

from pydantic import PositiveFloat, PositiveInt, SecretStr

from worker.settings import Settings


class ApiSettings(Settings):
    api_keys: SecretStr = SecretStr("")
    check_keys: SecretStr = SecretStr("")
    allowed_hosts: str = ""
    allow_open_access: bool = False

    max_upload_bytes: PositiveInt = 2 << 30
    max_decompressed_bytes: PositiveInt = 4 << 30
    max_cells: PositiveInt = 500_000_000
    max_json_depth: PositiveInt = 16
    client_timeout_seconds: PositiveFloat = 30
    retention_seconds: PositiveFloat | None = None

    helper_time_limit_seconds: PositiveFloat = 300
    helper_processes: PositiveInt = 4
