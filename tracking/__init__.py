"""Following boxes through time."""
