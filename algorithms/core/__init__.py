"""What every other layer rests on: errors, the run's context, validation and threads."""
