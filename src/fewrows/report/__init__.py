"""Results drawn as plots and as one HTML page."""
