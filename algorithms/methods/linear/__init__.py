"""Methods that project rows on directions, in their own space or in a kernel's."""
