"""A dataset's folder, which appears whole or not at all, and replaces only an earlier export."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from pipeline.datasets.airport import LISTS, PARTITION
from pipeline.datasets.card import CARD, DESCRIPTION, FORMAT
from pipeline.datasets.manifest import MANIFEST, listed_files
from pipeline.datasets.msmt17 import LISTS as MSMT17_LISTS

_OWN_FILES = {*LISTS, *MSMT17_LISTS.values(), PARTITION, CARD, DESCRIPTION, MANIFEST}
_LITTER = {".DS_Store", "Thumbs.db"}


@contextmanager
def replacing_export(out: Path) -> Iterator[Path]:
    """Yield an empty folder, for its owner only, that becomes `out` if the block succeeds."""
    target = out.resolve()
    if target == Path.cwd() or target.is_mount():
        raise ValueError(
            f"{out} cannot be replaced as a whole. Name a folder in it: {out / 'dataset'}."
        )
    _check_replaceable(out)
    # Under a fixed name, so that the next export clears away what a killed one left.
    workshop = target.with_name(f".{target.name}.retrace-export")
    draft, earlier = workshop / "new", workshop / "earlier"
    try:
        workshop.mkdir(0o700, parents=True, exist_ok=True)
        lock = FileLock(workshop / "lock").acquire(blocking=False)
    except Timeout:
        raise OSError(f"Another export is writing {out}. Let it finish.") from None
    except OSError as error:
        raise OSError(f"Cannot write {out}: {error.strerror}. Choose another place.") from None
    with lock:
        try:
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir(0o700)
            yield draft
            _check_replaceable(out)
            if target.exists():
                shutil.rmtree(earlier, ignore_errors=True)
                target.rename(earlier)
            draft.rename(target)
        finally:
            if earlier.exists() and not target.exists():
                earlier.rename(target)
            shutil.rmtree(workshop, ignore_errors=True)


def _check_replaceable(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise NotADirectoryError(f"{out} is a file. Name a folder for the dataset.")
    exported = _exported_files(out)
    for folder, folders, files in os.walk(out):
        links = [name for name in folders if Path(folder, name).is_symlink()]
        inside = Path(folder).relative_to(out)
        for name in files + links:
            if name not in _LITTER and (inside / name).as_posix() not in exported:
                raise FileExistsError(
                    f"{out} holds {inside / name}, which is not part of an earlier export. "
                    "Move that away, or name another folder."
                )


def _exported_files(folder: Path) -> set[str]:
    try:
        if json.loads((folder / DESCRIPTION).read_bytes())["format"] == FORMAT:
            return {*_OWN_FILES, *listed_files(folder)}
    except OSError, ValueError, KeyError, TypeError:
        pass
    return set()
