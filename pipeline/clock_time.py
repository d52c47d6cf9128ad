"""Times into a recording, as people read and type them."""

import re

_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:\.\d*|,\d{1,2})?)\s*s?")


def format_time(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours, minutes = divmod(minutes, 60)
    return (f"{hours}:{minutes:02}" if hours else str(minutes)) + f":{tenths / 10:04.1f}"


def parse_time(text: str) -> float:
    """Seconds from `90`, `1:30` or `0:01:30.0`."""
    if not (parts := _TIME.fullmatch(text.strip())):
        raise ValueError(f"{text!r} is not a time into a recording. Write 90, 1:30 or 0:01:30.")
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in parts.groups("0"))
    return 3600 * hours + 60 * minutes + seconds
