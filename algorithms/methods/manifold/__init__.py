"""Methods that lay rows out as a map, keeping their neighbours or distances."""
