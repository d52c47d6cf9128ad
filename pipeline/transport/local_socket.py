"""The Unix sockets of a running hub, in a folder that only its owner can enter."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

FOLDER = ".sockets"
LONGEST_PATH = 100  # what every Unix allows


def socket_path(folder: str | os.PathLike[str], name: str) -> Path:
    return Path(folder, FOLDER, name).absolute()


@contextmanager
def socket_folder(folder: str | os.PathLike[str]) -> Iterator[None]:
    """Make room for sockets, clearing any that a killed process left. Hold the folder's lock."""
    sockets = Path(folder, FOLDER)
    shutil.rmtree(sockets, ignore_errors=True)
    sockets.mkdir(0o700)
    try:
        yield
    finally:
        shutil.rmtree(sockets, ignore_errors=True)


@contextmanager
def short_name(path: Path) -> Iterator[str]:
    """A name for a socket that `bind` and `connect` accept, however deep its folder lies."""
    if len(os.fsencode(path)) <= LONGEST_PATH and str(path).isascii():
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
