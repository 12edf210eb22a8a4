"""The settings of the store and the workers. Each is read from `LOWDIM_<NAME>`."""

from typing import Literal

from pydantic import Field, PositiveFloat, PositiveInt
from pydantic_settings import BaseSettings, SettingsConfigDict

from algorithms.core.memory import machine_memory
from algorithms.core.threads import available_cores


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="LOWDIM_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    redis_url: str = Field(
        "redis://127.0.0.1:6379/0", pattern="^(redis|rediss|unix)://", repr=False
    )

    # A quarter, since rewriting the append-only file can double Redis, and jobs need the rest.
    max_store_bytes: PositiveInt = Field(default_factory=lambda: machine_memory() // 4)
    max_owner_bytes: PositiveInt | None = None
    max_queued_jobs: PositiveInt = 10_000

    job_time_limit_seconds: PositiveFloat = 3600
    worker_memory_bytes: PositiveInt = Field(default_factory=machine_memory)
    quick_processes: PositiveInt = Field(default_factory=lambda: min(8, max(2, available_cores())))
    heavy_processes: PositiveInt = 8
    heavy_threads: PositiveInt = Field(default_factory=available_cores)
    quick_job_seconds: float = Field(1.0, ge=0)
    lease_seconds: PositiveFloat = 10
    pool_start_method: Literal["fork", "spawn"] | None = None

    log_level: Literal["DEBUG", "INFO", "WARNING", "ERROR"] = "INFO"
