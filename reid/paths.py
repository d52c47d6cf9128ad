"""Telling a path that is missing from one that may not be opened."""

import os


def exists(path: str | os.PathLike[str], shown: str | None = None) -> bool:
    """As `Path.exists`, which would also deny whatever lies in someone else's folder.

    Args:
        shown: What the error calls the path, if it may hold a secret.
    """
    try:
        os.stat(path)  # noqa: PTH116 (to a Path, "" is the current folder)
    except PermissionError:
        message = f"You may not open {shown or path}. Check who owns its folder."
        raise PermissionError(message) from None
    except OSError:
        return False
    return True
