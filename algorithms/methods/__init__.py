"""The methods, by family. Each declares itself as a `method.Method`."""
