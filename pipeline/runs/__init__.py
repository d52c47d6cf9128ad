"""A run of recordings or live cameras into a site: its plan, its wiring and its result."""
