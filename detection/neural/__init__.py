"""Other people's neural detectors, behind our protocol. They are worth their cost on a GPU."""
