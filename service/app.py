"""The FastAPI application."""

from functools import cache, partial
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from service.access import Keys, LocalOnly
from service.openapi import build_document
from service.problems import handle_errors
from service.routes import datasets, health, jobs, methods, page, results
from service.runtime import Runtime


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
