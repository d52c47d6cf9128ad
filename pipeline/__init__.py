"""From video to a searchable gallery."""
