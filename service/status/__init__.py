"""Health, readiness, usage and metrics."""
