"""Matching people by appearance."""
