"""What can be asked for. Each operation is one module, with its spec, its plan and its run."""
