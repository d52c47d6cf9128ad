"""Files that appear whole or not at all, even when a run is killed or two runs meet."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str], mode: int = 0o666) -> Iterator[Path]:
    """Yield a draft file that takes the place of `path` if the block ends without an error.

    Missing folders are made, and a new file gets `mode`. A pipe or a device, such as
    /dev/stdout, is written directly.
    """
    if (draft := _new_draft(path, mode)) is None:
        yield Path(path)
        return
    target = Path(path).resolve()
    try:
        yield draft
        with draft.open("r+b") as written:
            os.fsync(written.fileno())  # or a power cut could leave the new name on no data
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: bytes | str, mode: int = 0o666) -> None:
    with replacing(path, mode) as draft:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise now, before any long work, what `replacing` would."""
    if draft := _new_draft(path, 0o600):
        draft.unlink()


def _new_draft(path: str | os.PathLike[str], mode: int) -> Path | None:
    """None for a pipe or a device."""
    if Path(path).is_dir():
        raise IsADirectoryError(f"Cannot write {path}: it is a folder. Name a file.")
    if Path(path).exists() and not Path(path).is_file():
        return None
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(6)}{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(target.stat().st_mode & 0o777 if target.exists() else mode, exist_ok=False)
    except OSError as error:
        raise OSError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
    return draft
