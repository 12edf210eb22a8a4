"""What blocking work needs, whether on one of the API's threads or in a helper process."""

import time

from service.http.access import Keys
from service.readers import Limits
from service.settings import ApiSettings
from worker.runtime.doorbell import Doorbell
from worker.store.leases import Offer
from worker.store.store import Store

_OFFERS_KEPT_SECONDS = 1.0


class Backend:
    def __init__(self, settings: ApiSettings, is_helper: bool = False) -> None:
        self.settings = settings
        self.is_helper = is_helper
        self.limits = Limits(
            max_decompressed_bytes=settings.max_decompressed_bytes,
            max_cells=settings.max_cells,
            max_json_depth=settings.max_json_depth,
        )
        self.store = Store(settings, Keys(settings).n_owners, short_reads=not is_helper)
        self.doorbell = Doorbell(settings)
        self._offers: tuple[float, list[Offer]] = (0.0, [])

    def recent_offers(self) -> list[Offer]:
        good_until, offers = self._offers
        if not offers or time.monotonic() > good_until:
            offers = list(self.store.leases.offers().values())
            self._offers = (time.monotonic() + _OFFERS_KEPT_SECONDS, offers)
        return offers
