from typing import Literal

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from service.http.problems import ProblemError, documented
from service.http.replies import Reply
from service.http.runtime import Service
from service.status.metrics import render_metrics


class Health(Reply):
    status: Literal["ok"] = "ok"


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


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(503))
async def get_metrics(service: Service) -> Response:
    """Queue depths, job counts and durations, and the store's use, for Prometheus."""
    text = await service.on_thread(render_metrics, service.store)
    return Response(text, media_type=CONTENT_TYPE_PLAIN_0_0_4)
