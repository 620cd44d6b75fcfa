"""From a grid to typed cells: numbers, dates and categories as people write them."""
