"""From typed cells to a matrix: what each column is, and how it becomes numbers."""
