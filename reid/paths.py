"""Telling a path that is missing from one that may not be opened."""

from pathlib import Path


def exists(path: Path) -> bool:
    """As `Path.exists`, which would also deny whatever lies in someone else's folder."""
    try:
        path.stat()
    except PermissionError:
        raise PermissionError(f"You may not open {path}. Check who owns its folder.") from None
    except OSError:
        return False
    return True
