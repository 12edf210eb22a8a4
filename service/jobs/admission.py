"""Whether the workers can take a planned job, and in which queue."""

from math import inf

from algorithms.core.errors import InputError
from algorithms.core.memory import check_memory, in_words
from algorithms.operations.operation import Plan
from service.helpers.backend import Backend
from worker.store.records import Queue


def choose_queue(backend: Backend, plan: Plan) -> Queue:
    """Refuses a job that a worker, or the store, could never hold."""
    settings, offers = backend.settings, backend.recent_offers()
    # Any worker may claim the job, so it must fit the smallest.
    memory = min((offer.memory_bytes for offer in offers), default=settings.worker_memory_bytes)
    check_memory(plan.memory_bytes, memory)
    most = min(backend.store.quota, settings.max_owner_bytes or inf)
    if plan.result_bytes > most:
        raise InputError(
            f"The result would take {in_words(plan.result_bytes)}, and you may store at most "
            f"{in_words(most)}. Ask for fewer extras, components or rows, or raise "
            "LOWDIM_MAX_STORE_BYTES (and any LOWDIM_MAX_OWNER_BYTES)."
        )
    # Compiling takes seconds, and no quick job should wait behind that.
    is_compiled = not plan.kernels or (offers and all(offer.has_kernels for offer in offers))
    return "quick" if is_compiled and plan.seconds < settings.quick_job_seconds else "heavy"
