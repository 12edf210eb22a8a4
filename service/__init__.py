"""The HTTP API, the file readers, the plots, the web page and the command line."""
