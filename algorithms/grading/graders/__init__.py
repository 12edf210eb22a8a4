"""What is right, and what is a known mistake, for each family of methods."""
