"""Ridge regression for classes, numbers and times."""
