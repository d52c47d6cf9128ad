"""`retrace worker`: cameras on another machine, whose batches reach the hub through a spool."""
