"""Where in a grid the table is: its header, and which rows are data."""
