"""The hub: checks the batches that cameras send, associates their tracklets, and stores them."""
