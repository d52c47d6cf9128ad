"""The workers of one run: sharing recordings out among them, and replacing any that fail."""
