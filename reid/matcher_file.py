"""A matcher as one file: a ZIP archive of `matcher.json` and NumPy arrays.

Each part is stored as its registered name, all its settings and its learned attributes, so a file
outlives a moved module or a changed default, and loading it runs nothing that it contains. The
names of parts, settings and learned attributes are therefore part of the format. To change one,
raise `VERSION` and convert the older manifests in `_manifest`.
"""

import hashlib
import json
import zipfile
import zlib
from lzma import LZMAError
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from reid.atomic import replacing
from reid.parts import REGISTRIES, UNREGISTERED, is_ready, learned_state, name_of, settings_of

FORMAT = "retrace-matcher"
VERSION = 1
MANIFEST = "matcher.json"
LARGEST_FILE = 8 << 30  # a kernel metric keeps its training set: 3 GB for 13,000 × 27,000 doubles
LARGEST_MANIFEST = 1 << 20

type Arrays = dict[str, np.ndarray]


def fingerprint(contents: dict[str, Any], names: dict[str, str]) -> str:
    manifest, arrays = _encode_contents(contents, names)
    digest = hashlib.sha256(json.dumps(manifest, sort_keys=True).encode())
    for _, array in sorted(arrays.items()):
        digest.update(f"{array.dtype.str}{array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()[:16]


def write(path: Path, contents: dict[str, Any], names: dict[str, str]) -> None:
    manifest, arrays = _encode_contents(contents, names)
    for kind in REGISTRIES:
        if manifest[kind] and manifest[kind]["name"].startswith(UNREGISTERED):
            raise ValueError(
                f"Cannot save the {manifest[kind]['name']}: a file names its parts, so give this "
                f"one a name with register_{kind} first."
            )
    text = json.dumps({"format": FORMAT, "version": VERSION, **manifest}, indent=1)
    _check_size(path, len(text), sum(array.nbytes for array in arrays.values()))
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        # A bare ZipInfo has a fixed date, so that equal matchers make equal files.
        archive.writestr(zipfile.ZipInfo(MANIFEST), text)
        for name, array in arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read(path: Path) -> tuple[dict[str, Any], dict[str, str]]:
    """The contents and the names that `write` was given."""
    with path.open("rb") as file:
        if file.read(2) != b"PK":
            raise _foreign(path)
        try:
            with zipfile.ZipFile(file) as archive:
                manifest = _manifest(path, archive)
                kinds = [kind for kind in REGISTRIES if manifest[kind] or kind != "normaliser"]
                names = {kind: manifest[kind]["name"] for kind in kinds}
                contents = {kind: _build(path, kind, manifest[kind], archive) for kind in names}
                return contents | {"random_state": manifest["random_state"]}, names
        except _Refusal:
            raise
        except _DAMAGE as error:
            raise ValueError(
                f"The matcher file {path} is damaged ({type(error).__name__}: {error}); "
                "copy it again, or train a new one."
            ) from error


class _Refusal(ValueError):
    """A file that is intact, but cannot be used."""


# What zipfile, json, NumPy and the constructors raise on bytes or values that make no sense.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, LZMAError, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, LookupError, TypeError, AttributeError, SyntaxError, TokenError),
)


def _foreign(path: Path) -> _Refusal:
    return _Refusal(f"{path} is not a matcher file; make one with `retrace train matcher`.")


def _check_size(path: Path, manifest_bytes: int, total_bytes: int) -> None:
    for what, size, limit in (
        ("settings", manifest_bytes, LARGEST_MANIFEST),
        ("arrays", total_bytes, LARGEST_FILE),
    ):
        if size > limit:
            raise _Refusal(
                f"The {what} of the matcher {path} take {size:,} bytes, over the limit of "
                f"{limit:,}; train a smaller one, for example with PCA."
            )


def _manifest(path: Path, archive: zipfile.ZipFile) -> dict[str, Any]:
    if MANIFEST not in archive.namelist():
        raise _foreign(path)
    total = sum(member.file_size for member in archive.infolist())
    _check_size(path, archive.getinfo(MANIFEST).file_size, total)
    manifest = json.loads(archive.read(MANIFEST))
    if manifest.get("format") != FORMAT:
        raise _foreign(path)
    if manifest["version"] > VERSION:
        raise _Refusal(
            f"The matcher file {path} has format version {manifest['version']}, and this Retrace "
            f"reads up to version {VERSION}; upgrade retrace-reid."
        )
    return manifest


def _build(path: Path, kind: str, stored: dict[str, Any], archive: zipfile.ZipFile) -> Any:
    if stored["name"] not in REGISTRIES[kind]:
        raise _Refusal(
            f"The matcher file {path} uses the {kind} {stored['name']!r}, which is unknown here; "
            f"upgrade retrace-reid or, if it is your own, call register_{kind} before loading."
        )
    part = REGISTRIES[kind][stored["name"]]()
    if unknown := stored["settings"].keys() - settings_of(part):
        raise _Refusal(
            f"The matcher file {path} gives {stored['name']} the setting {min(unknown)!r}, which "
            "is unknown here; upgrade retrace-reid."
        )
    part.set_params(**{name: _decode(v, archive) for name, v in stored["settings"].items()})
    vars(part).update({name: _decode(value, archive) for name, value in stored["state"].items()})
    if learned_state(part).keys() != stored["state"].keys() or not is_ready(part):
        raise ValueError(f"the {kind} has learned {list(stored['state'])}")
    return part


def _encode_contents(
    contents: dict[str, Any], names: dict[str, str]
) -> tuple[dict[str, Any], Arrays]:
    arrays: Arrays = {}

    def encode_all(kind: str, values: dict[str, Any]) -> dict[str, Any]:
        return {key: _encode(value, f"{kind}/{key}", arrays) for key, value in values.items()}

    manifest = {"random_state": _encode(contents["random_state"], "random_state", arrays)}
    for kind in REGISTRIES:
        part = contents[kind]
        manifest[kind] = part and {
            "name": name_of(kind, part, names.get(kind)),
            "settings": encode_all(kind, settings_of(part)),
            "state": encode_all(kind, learned_state(part)),
        }
    return manifest, arrays


def _encode(value: Any, where: str, arrays: Arrays) -> Any:
    """The value as JSON. Arrays are moved to `arrays`, under the name of their ZIP member."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, tuple | list):
        return [_encode(item, f"{where}.{index}", arrays) for index, item in enumerate(value)]
    if isinstance(value, np.ndarray) and value.dtype == object:  # as pandas holds text
        value = np.array(value.tolist())
    if isinstance(value, np.ndarray) and value.dtype.kind in "biufSU":
        arrays[f"{where}.npy"] = value
        return {"array": f"{where}.npy"}
    raise ValueError(
        f"Cannot store {where}, a {type(value).__name__}; settings and learned attributes "
        "must be numbers, text, arrays or tuples of those."
    )


def _decode(stored: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(stored, list):
        return tuple(_decode(item, archive) for item in stored)
    if not isinstance(stored, dict):
        return stored
    with archive.open(stored["array"]) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # the checksum is only tested at the end of the member
            raise ValueError(f"{stored['array']} is longer than its header says")
    return array
