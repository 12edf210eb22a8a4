from functools import partial
from typing import Annotated

from fastapi import Query, Request, Response

from service.datasets.proposal import Proposal, encode_proposal
from service.datasets.schemas import DatasetReply
from service.datasets.uploads import create_dataset
from service.helpers.backend import Backend
from service.http.access import Owner
from service.http.openapi import dataset_body
from service.http.problems import documented
from service.http.replies import JSON, Page
from service.http.routing import DeleteQuery, PageQuery, page_of, receive, resource
from service.http.runtime import Service
from service.results.downloads import describe, download, download_loaded
from worker.store.records import DatasetRecord

router = resource("datasets")


@router.post(
    "/datasets",
    status_code=201,
    response_model=DatasetReply,
    responses=documented(408, 413, 415, 507),
    openapi_extra=dataset_body(),
)
async def upload_dataset(request: Request, service: Service, caller: Owner) -> Response:
    """Store a matrix, and learn how it was read. The format is recognised from the content."""
    dataset_id = await receive(service, request, create_dataset, caller, dict(request.query_params))
    record = await service.on_thread(service.store.get, DatasetRecord, dataset_id)
    response = await download(service, JSON, _encode_in_full, record, in_helper=False)
    response.status_code, response.headers["Location"] = 201, f"/v1/datasets/{dataset_id}"
    return response


@router.get("/datasets", response_model=Page[DatasetReply])
async def list_datasets(
    service: Service, caller: Owner, query: Annotated[PageQuery, Query()]
) -> Response:
    records, before = await service.on_thread(
        service.store.page, DatasetRecord, caller.owner, query.limit, query.before
    )
    return await describe(service, partial(page_of, DatasetReply, before), *records)


@router.get("/datasets/{dataset_id}", response_model=DatasetReply)
async def get_dataset(dataset_id: str, service: Service, caller: Owner) -> Response:
    record = await service.on_thread(service.store.find, DatasetRecord, caller.owner, dataset_id)
    return await download(service, JSON, _encode_in_full, record, in_helper=False)


@router.get("/datasets/{dataset_id}/proposal", response_model=Proposal)
async def propose_job(dataset_id: str, service: Service, caller: Owner) -> Response:
    """A method and a preparation that suit the data, with the reason for each choice."""
    record = await service.on_thread(service.store.find, DatasetRecord, caller.owner, dataset_id)
    return await download_loaded(service, JSON, encode_proposal, record)


@router.delete("/datasets/{dataset_id}", status_code=204, responses=documented(409))
async def delete_dataset(
    dataset_id: str, service: Service, caller: Owner, query: DeleteQuery
) -> None:
    """Refused while jobs use the dataset, unless `cascade` deletes them too."""
    store = service.store
    await service.on_thread(store.delete, DatasetRecord, caller.owner, dataset_id, query.cascade)


def _encode_in_full(backend: Backend, record: DatasetRecord) -> bytes:
    """With the names of all its columns, such as its genes, which a listing cuts short."""
    reply = DatasetReply.of(backend.store.whole(record))
    if reply.has_all_names and len(reply.columns) < reply.n_columns:
        reply = reply.model_copy(update={"columns": backend.store.summary(record).columns})
    return reply.model_dump_json().encode()
