"""Why the store turns a call down."""


class StoreError(Exception):
    pass


class UnavailableError(StoreError):
    """Redis does not answer, or cannot write for now."""


class UnsuitableError(StoreError):
    """This Redis holds a newer format, would evict our data, or refuses our user."""


class NotFoundError(StoreError):
    """No such record for this owner. The argument is the id."""


class FullError(StoreError):
    """The quota of bytes is used up."""


class RedisFullError(FullError):
    """Redis itself takes no more, whatever the quota says."""


class QueueFullError(StoreError):
    """The owner has as many queued jobs as it may."""


class InUseError(StoreError):
    """Other jobs build on the record. The arguments are their ids."""


class KeyReusedError(StoreError):
    """An idempotency key came again with another request."""


class TooLongError(StoreError):
    """Reading this would take longer than a store that was opened for short reads may."""
