"""Offline experiments on re-identification datasets."""
