"""These functions draw the figures with matplotlib."""
