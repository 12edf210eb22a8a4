"""The job engine: the Redis store, the Celery app, and the supervisor that keeps leases."""
