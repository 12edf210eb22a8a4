"""Linear algebra and the tools for compiled kernels, shared by the methods."""
