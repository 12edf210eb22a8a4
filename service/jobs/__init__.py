"""`/v1/jobs` and `/v1/sweeps`: submitting, following and deleting jobs."""
