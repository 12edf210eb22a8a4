"""Starting the service: the API alone, or with its workers and a private Redis."""
