"""The processes of a worker: the supervisor, and the Celery pools that it keeps alive."""
