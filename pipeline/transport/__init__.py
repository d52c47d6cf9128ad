"""Batches over ZeroMQ: numbered, acknowledged once stored, and sent again until they are."""
