from typing import Annotated

from fastapi import Query, Request, Response

from service.datasets.proposal import Proposal, encode_proposal
from service.datasets.schemas import DatasetReply
from service.datasets.uploads import create_dataset
from service.http.access import Owner
from service.http.openapi import dataset_body
from service.http.problems import documented
from service.http.replies import JSON, Page
from service.http.routing import DeleteQuery, PageQuery, cursor, receive, resource
from service.http.runtime import Service
from worker.store.records import DatasetRecord

router = resource("datasets")


@router.post(
    "/datasets",
    status_code=201,
    response_model=DatasetReply,
    responses=documented(413, 507),
    openapi_extra=dataset_body(),
)
async def upload_dataset(request: Request, service: Service, caller: Owner) -> Response:
    """Store a matrix, and learn how it was read. The format is recognised from the content."""
    dataset_id = await receive(service, request, create_dataset, caller, dict(request.query_params))
    record = await service.on_thread(service.store.get, DatasetRecord, dataset_id)
    return (await _in_full(service, record)).respond(
        201, {"Location": f"/v1/datasets/{dataset_id}"}
    )


@router.get("/datasets", response_model=Page[DatasetReply])
async def list_datasets(
    service: Service, caller: Owner, query: Annotated[PageQuery, Query()]
) -> Response:
    records, before = await service.on_thread(
        service.store.page, DatasetRecord, caller.owner, query.limit, query.before
    )
    return Page[DatasetReply](
        items=list(map(DatasetReply.of, records)), next=cursor(before)
    ).respond()


@router.get("/datasets/{dataset_id}", response_model=DatasetReply)
async def get_dataset(dataset_id: str, service: Service, caller: Owner) -> Response:
    record = await service.on_thread(service.store.find, DatasetRecord, caller.owner, dataset_id)
    return (await _in_full(service, record)).respond()


@router.get("/datasets/{dataset_id}/proposal", response_model=Proposal)
async def propose_job(dataset_id: str, service: Service, caller: Owner) -> Response:
    """A method and a preparation that suit the data, with the reason for each choice."""
    record = await service.on_thread(service.store.find, DatasetRecord, caller.owner, dataset_id)
    return Response(await service.in_helper(encode_proposal, record), media_type=JSON)


@router.delete("/datasets/{dataset_id}", status_code=204, responses=documented(409))
async def delete_dataset(
    dataset_id: str, service: Service, caller: Owner, query: DeleteQuery
) -> None:
    """Refused while jobs use the dataset, unless `cascade` deletes them too."""
    store = service.store
    await service.on_thread(store.delete, DatasetRecord, caller.owner, dataset_id, query.cascade)


async def _in_full(service: Service, record: DatasetRecord) -> DatasetReply:
    """With the names of all its columns, such as its genes, which a listing cuts short."""
    reply = DatasetReply.of(record)
    if not reply.has_all_names or len(reply.columns) == reply.n_columns:
        return reply
    summary = await service.on_thread(service.store.summary, record.id)
    return reply.model_copy(update={"columns": summary.columns})
