"""Each kind of file, as numbered rows of cells."""
