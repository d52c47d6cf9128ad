"""Searching a site: probes, the ranking, and pictures of the results."""
