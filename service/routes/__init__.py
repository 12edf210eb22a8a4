"""The API, a module per resource."""
