"""What can be downloaded of a job that has succeeded."""
