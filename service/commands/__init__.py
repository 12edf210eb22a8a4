"""What each `lowdim` command does."""
