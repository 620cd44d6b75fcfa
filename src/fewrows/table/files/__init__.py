"""From bytes to a grid: each kind of file as numbered rows, and where the table is in them."""
