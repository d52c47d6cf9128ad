"""Detection and tracking in one source, without a site."""
