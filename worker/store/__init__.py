"""The Redis store: the only code that knows a key. A job's record here is the truth."""
