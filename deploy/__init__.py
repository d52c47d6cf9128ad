"""Ways in: the command line, the demo and the speed run."""
