"""Runs every combination of features, metrics and rankers, sharing and caching the work."""
