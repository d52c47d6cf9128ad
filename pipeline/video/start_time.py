"""When filming began, from a video's metadata.

A "creation time" is often only the moment at which a file was converted or exported. It is believed
if it comes from the camera, or from FFmpeg, which writes one only when told to.
"""

import time
from collections.abc import Mapping
from datetime import UTC, datetime

_EARLIEST = datetime(2005, 1, 1, tzinfo=UTC).timestamp()  # unset clocks say 1970 or 2000
_DAY = 86_400


def start_time(metadata: Mapping[str, str], seconds: float, modified: float) -> float | None:
    """The Unix time of the first frame, or None if the metadata cannot be trusted for it.

    Args:
        metadata: The container's tags.
        seconds: The video's length.
        modified: When its file was last written.

    >>> start_time({"creation_time": "2024-01-01T00:00:00Z"}, 60, modified=1.8e9)
    1704067200.0
    """
    tags = {name.lower(): value for name, value in metadata.items()}
    if filmed := _moment(tags.get("com.apple.quicktime.creationdate")):
        return filmed
    created = _moment(tags.get("creation_time"))
    if created is None or not tags.get("encoder", "Lavf").startswith("Lavf"):
        return None
    if "com.android.version" in tags:  # stamped as the recording stops
        return created - seconds
    written_faster_than_filmed = -1 <= modified - created < 0.9 * seconds - 2
    return None if written_faster_than_filmed else created


def _moment(text: str | None) -> float | None:
    try:
        moment = datetime.fromisoformat(text or "")
    except ValueError:
        return None
    stamp = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return stamp if _EARLIEST < stamp < time.time() + _DAY else None
