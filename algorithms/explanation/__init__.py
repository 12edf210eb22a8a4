"""What a result means, in the columns of its source."""
