"""Blocking work, and the processes that keep it away from the API's event loop."""
