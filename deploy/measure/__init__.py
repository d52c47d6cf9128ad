"""Measurements of the whole system, each run as `python -m deploy.measure.NAME`."""
