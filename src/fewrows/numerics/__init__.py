"""Mathematics that two or more packages share."""
