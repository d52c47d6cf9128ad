"""The workers of one run: sharing recordings out among them, and starting again any that crash."""
