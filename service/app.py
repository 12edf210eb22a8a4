"""The FastAPI application."""

from functools import cache, partial
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from service import page
from service.datasets import routes as datasets
from service.http.access import Keys, LocalOnly
from service.http.openapi import build_document
from service.http.problems import handle_errors
from service.http.runtime import Runtime
from service.jobs import routes as jobs
from service.methods import routes as methods
from service.results import routes as results
from service.status import routes as health


def create_app(runtime: Runtime) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="lowdim",
        version=version("lowdim"),
        description="Dimensionality reduction and clustering: post a matrix, fetch it by job id.",
        redoc_url=None,
        redirect_slashes=False,  # behind a TLS proxy, the redirect would lead to plain HTTP
        lifespan=lambda _: runtime.running(),
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.runtime, app.state.keys = runtime, Keys(runtime.settings)
    for resource in (jobs, results, datasets, methods, health, page):
        app.include_router(resource.router)
    handle_errors(app)
    if not app.state.keys.are_required:
        app.add_middleware(LocalOnly, allowed_hosts=runtime.settings.allowed_hosts)
    app.openapi = cache(partial(build_document, app))  # type: ignore[method-assign]
    return app
