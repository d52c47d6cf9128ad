"""Clearing up after a process that was killed while it wrote a file."""

from pathlib import Path


def remove_drafts(file: Path) -> None:
    """Those that `reid.atomic.replacing` began for files of this kind. Only their writer may."""
    for draft in file.parent.glob(f".{'[0-9a-f]' * 12}{file.suffix}"):
        draft.unlink()
