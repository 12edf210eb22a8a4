"""What each column is, whatever the format: a feature, the labels, row names or an annotation."""
