from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from pydantic import ConfigDict

from service.http.access import Owner
from service.http.problems import ProblemError, documented
from service.http.replies import Reply
from service.http.runtime import Service
from service.status.metrics import render_metrics


class Health(Reply):
    status: Literal["ok"] = "ok"


class UsageReply(Reply):
    model_config = ConfigDict(title="Usage")

    bytes: int
    """What the caller's datasets and jobs take, with the room held for unfinished jobs."""
    datasets: int
    jobs: int
    available_bytes: int
    """How much more the caller can store now."""


router = APIRouter(tags=["operations"], responses=documented(403))


@router.get("/healthz")
async def is_alive() -> Health:
    """The process is alive."""
    return Health()


@router.get("/readyz", responses=documented(503))
async def is_ready(service: Service) -> Health:
    """Redis answers, and workers are taking jobs."""
    offers = await service.on_thread(service.store.leases.offers)
    if not any(offer.is_ready for offer in offers.values()):
        raise ProblemError(503, "no-worker", "No worker is taking jobs; start `lowdim worker`.")
    return Health()


@router.get("/v1/usage", responses=documented(401, 503))
async def get_usage(service: Service, caller: Owner) -> UsageReply:
    """What the caller has stored, and the room that is left to them."""
    usage = await service.on_thread(service.store.usage, caller.owner)
    return UsageReply(**usage._asdict())


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(503))
async def get_metrics(service: Service) -> Response:
    """Queue depths, job counts and durations, and the store's use, for Prometheus."""
    text = await service.on_thread(render_metrics, service.store)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
