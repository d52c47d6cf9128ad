"""The matcher and settings that a worker on another machine gets from the site.

A briefing holds numbers and the bytes of models. It can name no file, address or program.
"""

import hashlib
from pathlib import Path
from typing import Any, Literal, get_origin

from msgspec import msgpack
from msgspec.structs import replace
from pydantic import ValidationError

from pipeline.settings import Settings
from pipeline.site import PRIVATE_FILE, Site
from pipeline.transport.protocol import MAX_BRIEFING_BYTES, Briefing
from reid import Matcher
from reid.atomic import write_atomically

VIEW = {"region", "masks", "min_height", "max_height"}


def make_briefing(site: Site, settings: Settings) -> Briefing:
    model = Path(settings.detection.model) if settings.detection.model else None
    if model and not model.is_file():
        raise ValueError(
            f"The detector {model} cannot be sent to other machines. Use an .npz or .onnx file."
        )
    size = sum(file.stat().st_size for file in (site.matcher_file, model) if file)
    if size > MAX_BRIEFING_BYTES - (16 << 20):
        raise ValueError(f"Models of {size:,} bytes are too large to send. Use a smaller matcher.")
    suffix = ".onnx" if model and model.suffix.lower() == ".onnx" else ".npz"
    detector: Any = model and (suffix, model.read_bytes())
    briefing = Briefing("", _shared(settings), site.matcher_file.read_bytes(), detector)
    return replace(briefing, edition=hashlib.sha256(msgpack.encode(briefing)).hexdigest()[:32])


def unpack_briefing(briefing: Briefing, folder: Path, own: Settings) -> tuple[Path, Settings]:
    """Save the models in a folder, and return the matcher's file and the settings to work by.

    The cameras' tables in `own`, which say how to reach them, go before the hub's.
    """
    try:
        shared = _shared(Settings.model_validate(briefing.settings))
        for name, camera in own.cameras.items():
            tables = shared["cameras"]
            same = next((key for key in tables if key.casefold() == name.casefold()), name)
            tables[name] = tables.pop(same, {}) | camera.model_dump(exclude_defaults=True)
        if briefing.detector:
            suffix, content = briefing.detector
            write_atomically(folder / f"detector{suffix}", content, PRIVATE_FILE)
            shared["detection"]["model"] = str(folder / f"detector{suffix}")
        settings = Settings.model_validate(shared)
    except ValidationError as error:
        fault = error.errors()[0]
        raise ValueError(
            f"The hub's settings do not fit here: {fault['loc']}: {fault['msg']}. "
            "Run one version of Retrace on both machines."
        ) from None
    write_atomically(matcher_file := folder / "matcher.zip", briefing.matcher, PRIVATE_FILE)
    _check_self_contained(Matcher.load(matcher_file))
    return matcher_file, settings


def _shared(settings: Settings) -> dict[str, Any]:
    """What tracking needs, less all free text. Both ends apply it, so neither trusts the other."""
    shared: dict[str, Any] = {}
    for name in ("detection", "tracking"):
        section = getattr(settings, name)
        fields = type(section).model_fields
        shared[name] = {
            key: value
            for key, value in section.model_dump().items()
            if not isinstance(value, str) or get_origin(fields[key].annotation) is Literal
        }
    views = {name: one for name, one in settings.cameras.items() if one.describes_view}
    return shared | {"cameras": {name: one.model_dump(include=VIEW) for name, one in views.items()}}


def _check_self_contained(matcher: Matcher) -> None:
    """A saved matcher holds its network. One that only names it would have it read or fetched."""
    feature = matcher.feature
    named = [getattr(feature, setting, None) for setting in ("model", "backbone")]
    fetched = named[1] and (not getattr(feature, "weights_", ()) or set(str(named[1])) & set(":/"))
    if isinstance(named[0], str) or fetched:
        raise ValueError(
            f"The hub's matcher refers to {named[0] or named[1]!r}, and a worker reads or fetches "
            "nothing for a hub. Give the site a matcher that holds its own network, as ONNX."
        )
