"""The routes that read a job's result, its rows, its model and its plots."""

from typing import Annotated, Any, get_args

from fastapi import Depends, Query, Response
from pydantic import Field

from algorithms.catalog import METHODS
from algorithms.core.errors import InputError
from algorithms.operations.catalog import OPERATIONS
from service.http.access import Caller, Owner, OwnerOrGrader
from service.http.openapi import RESULT_SCHEMA
from service.http.problems import ProblemError, documented, require_success
from service.http.replies import JSON
from service.http.routing import StrictQuery, resource
from service.http.runtime import Runtime, Service
from service.jobs.waiting import find_job
from service.plots import ImageFormat, PlotOptions, ScatterOptions, draw, draw_dataset
from service.plots.options import AxisNumbers, ColorName
from service.results import downloads, maps
from service.results.annotations import Annotations, encode_annotations
from service.results.downloads import FieldFormat, download, download_loaded, is_light
from service.results.rows_file import encode_rows_file
from service.results.table_formats import TableFormat
from worker.store.records import DatasetRecord, JobRecord, is_id_of

router = resource("results")
router.responses |= documented(409)

_BINARY = "application/octet-stream"
_MEDIA_TYPES = {
    "csv": "text/csv",
    "json": JSON,
    "npy": _BINARY,
    "parquet": "application/vnd.apache.parquet",
    "png": "image/png",
    "svg": "image/svg+xml",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}


class FieldsQuery(StrictQuery):
    fields: str | None = None
    """Comma-separated names; by default, all."""


class RowsQuery(StrictQuery):
    features: bool = False
    """Also give the source's own numeric columns."""
    other_jobs: str | None = Field(None, alias="with", max_length=4000)
    """Comma-separated ids of more jobs on the same source, whose results are added."""


class MapQuery(StrictQuery):
    axes: AxisNumbers | None = None
    """One to three axes, from 1, such as `1,3`; by default, those of the plot."""


class ColoringQuery(StrictQuery):
    color: ColorName | None = None
    """As for a plot: the label, an annotation, a column, or a clustering job's id."""


async def _succeeded(job_id: str, service: Service, caller: OwnerOrGrader) -> JobRecord:
    return require_success(await find_job(service, caller, job_id))


Succeeded = Annotated[JobRecord, Depends(_succeeded)]


def _gives_file(formats: Any, *errors: int) -> dict[str, Any]:
    """The OpenAPI entries of a route that answers in any format of this `Literal`."""
    file: dict[str, Any] = {"content": {_MEDIA_TYPES[each]: {} for each in get_args(formats)}}
    return {"response_class": Response, "responses": {200: file, **documented(*errors)}}


@router.get(
    "/jobs/{job_id}/result", responses={200: {"content": {JSON: {"schema": RESULT_SCHEMA}}}}
)
async def get_result(
    job: Succeeded, service: Service, caller: OwnerOrGrader, query: Annotated[FieldsQuery, Query()]
) -> Response:
    """One flat object, the same shape at every size."""
    names = [n.strip() for n in query.fields.split(",")] if query.fields else [*job.result_fields]
    for name in names:
        if name not in job.result_fields:
            raise InputError(_no_such_field(job, name), "/fields")
    encode, light = downloads.encode_result, is_light(job, names)
    return await download(service, JSON, encode, caller, job, names, in_helper=not light)


@router.get("/jobs/{job_id}/result/{field}.{format}", **_gives_file(FieldFormat))
async def get_field(
    job: Succeeded, field: str, format: FieldFormat, service: Service, caller: OwnerOrGrader
) -> Response:
    """One field. CSV has a header, and row names and labels where rows are samples."""
    if field not in job.result_fields:
        raise ProblemError(404, "not-found", _no_such_field(job, field))
    media_type, encode = _MEDIA_TYPES[format], downloads.encode_field
    # Padding a list into an array can make it far larger than it is as stored.
    is_stored_array = format == "npy" and job.result_fields[field].dtype is not None
    light = (format == "json" or is_stored_array) and is_light(job, [field])
    if is_stored_array and not light:
        return downloads.stream_npy(service, job, field, media_type)
    return await download(
        service, media_type, encode, caller, job, field, format, in_helper=not light
    )


@router.get("/jobs/{job_id}/rows.{format}", **_gives_file(TableFormat, 413))
async def get_rows(
    caller: Owner,
    job: Succeeded,
    format: TableFormat,
    service: Service,
    query: Annotated[RowsQuery, Query()],
) -> Response:
    """Every row of the source, in the file's order, with the results of the job's whole chain."""
    ids = query.other_jobs.split(",") if query.other_jobs else []
    others = [await _succeeded(each.strip(), service, caller) for each in ids]
    arguments = (job, others, query.features, format)
    return await download_loaded(service, _MEDIA_TYPES[format], encode_rows_file, *arguments)


@router.get(
    "/jobs/{job_id}/model", response_class=Response, responses={200: {"content": {_BINARY: {}}}}
)
async def get_model(_: Owner, job: Succeeded, service: Service) -> Response:
    """The job's chain as one file, for `lowdim.load` and `lowdim transform`."""
    response = await download_loaded(service, _BINARY, downloads.encode_model, job)
    response.headers["Content-Disposition"] = f'attachment; filename="{job.method}.lowdim"'
    return response


@router.get("/jobs/{job_id}/annotations", response_model=Annotations)
async def get_annotations(_: Owner, job: Succeeded, service: Service) -> Response:
    """The labels, row names and other annotations of the result's rows."""
    if job.source is None:
        raise InputError(f"A {job.operation} has no rows, and so no annotations.")
    return await download_loaded(service, JSON, encode_annotations, job)


@router.get("/jobs/{job_id}/map", response_model=maps.MapReply)
async def get_map(
    _: Owner, job: Succeeded, service: Service, query: Annotated[MapQuery, Query()]
) -> Response:
    """The coordinates at which the `embedding` plot draws the result's rows."""
    return await download_loaded(service, JSON, maps.encode_map, job, PlotOptions(axes=query.axes))


@router.get("/jobs/{job_id}/coloring", response_model=maps.ColoringReply)
async def get_coloring(
    caller: Owner, job: Succeeded, service: Service, query: Annotated[ColoringQuery, Query()]
) -> Response:
    """The classes or the quantity by which the `embedding` plot colours the result's rows."""
    options = PlotOptions(color=query.color)
    clustering = await _named_clustering(options, service, caller)
    return await download_loaded(service, JSON, maps.encode_coloring, job, options, clustering)


@router.get("/jobs/{job_id}/plots/{name}.{format}", **_gives_file(ImageFormat))
async def get_plot(
    caller: Owner,
    job: Succeeded,
    name: str,
    format: ImageFormat,
    service: Service,
    options: Annotated[PlotOptions, Query()],
) -> Response:
    """A picture of the result; the job's `links.plots` lists those that apply."""
    arguments = (name, format, job, options, await _named_clustering(options, service, caller))
    return await download_loaded(service, _MEDIA_TYPES[format], draw, *arguments)


@router.get("/datasets/{dataset_id}/plots/scatter.{format}", **_gives_file(ImageFormat))
async def get_scatter_plot(
    caller: Owner,
    dataset_id: str,
    format: ImageFormat,
    service: Service,
    options: Annotated[ScatterOptions, Query()],
) -> Response:
    """A dataset's rows on two or three of its columns, which `columns` or `axes` chooses."""
    record = await service.on_thread(service.store.find, DatasetRecord, caller.owner, dataset_id)
    arguments = (format, record, options, await _named_clustering(options, service, caller))
    return await download_loaded(service, _MEDIA_TYPES[format], draw_dataset, *arguments)


async def _named_clustering(
    options: PlotOptions, service: Runtime, caller: Caller
) -> JobRecord | None:
    if not (options.color and is_id_of(JobRecord.KIND, options.color)):
        return None
    clustering = await _succeeded(options.color, service, caller)
    if "labels" not in clustering.result_fields:
        raise InputError(f"Job {clustering.id} is not a clustering.", "/color")
    return clustering


def _no_such_field(job: JobRecord, name: str) -> str:
    declared = OPERATIONS[job.operation].fields(METHODS[job.method]).get(name)
    if declared and declared.extra:
        return f'{name} is computed only on request; run the job with extras ["{declared.extra}"].'
    return f"The result has no field {name[:80]!r}; it has {', '.join(job.result_fields)}."
