"""Times into a recording, and dates, as people read and type them."""

import re
import warnings
from datetime import datetime, timedelta

_TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:\.\d*|,\d{1,2})?)\s*s?")
_AGO = re.compile(r"(\d+(?:\.\d+)?)\s*(s|m|h|d|w)(?:ec|econd|in|inute|r|our|ay|eek)?s?\s+ago")
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}
_DAY = re.compile(r"\b(today|yesterday)\b", re.IGNORECASE)
_NUMBERED_DATE = re.compile(r"(?<![\w:./-])(\d\d?)([./-])(\d\d?)(?:\2(\d{4}|\d\d))?(?![\d:./-])")
_BEFORE_OFFSET = re.compile(r"(UTC|GMT) ?(?=[+-])", re.IGNORECASE)  # dateutil flips the sign after
_CALENDAR_CYCLE = 400  # years, after which weekdays and leap days repeat
MAX_LENGTH = 100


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


def format_moment(unix_time: float) -> str:
    """The local date and time, as `parse_when` reads them."""
    return f"{datetime.fromtimestamp(unix_time):%Y-%m-%d %H:%M:%S}"


def parse_when(text: str | None, end: bool = False) -> float | datetime | None:
    """A limit for a search: seconds into a recording as in `parse_time`, or else a date and time.

    A day alone stands for its start or, at the `end` of a range, for its end. Blank is no limit.

    >>> parse_when("1:30")
    90.0
    >>> print(parse_when("4 Jan 2027 2:30 pm"), parse_when("2027-01-04", end=True))
    2027-01-04 14:30:00 2027-01-04 23:59:59.999999
    """
    if not (text := (text or "").strip()):
        return None
    if len(text) <= MAX_LENGTH and _TIME.fullmatch(text):
        return parse_time(text)
    try:
        moment = _parse_date(text[: MAX_LENGTH + 1], end)
        moment.timestamp()
    except _Ambiguous as doubt:
        raise ValueError(f"{text!r} could {doubt}. Write year-month-day.") from None
    except ValueError, OverflowError, Warning:
        raise ValueError(
            f"{text[:MAX_LENGTH]!r} is not a time. Write 90 or 1:30 for a time into a recording, "
            "or 2027-01-04 14:30, 'today 14:30' or '2 hours ago'; a zone as Z or +01:00."
        ) from None
    return moment


class _Ambiguous(ValueError):
    pass


def _parse_date(text: str, end: bool) -> datetime:
    from dateutil.parser import parse

    now = datetime.now()
    if len(text) > MAX_LENGTH:
        raise ValueError
    if text.lower() == "now":
        return now
    if ago := _AGO.fullmatch(text.lower()):
        return now.astimezone() - timedelta(seconds=float(ago[1]) * _UNITS[ago[2]])
    text = _DAY.sub(lambda day: f"{now - timedelta(day[0].lower() != 'today'):%Y-%m-%d}", text)
    text = _NUMBERED_DATE.sub(_year_first, _BEFORE_OFFSET.sub("", text))
    # Read against two defaults, the parts that were not typed are those that differ.
    with warnings.catch_warnings(action="error"):  # of a zone's name that would be ignored
        moment = parse(text, default=datetime(now.year, 1, 1))
        other = parse(text, default=datetime(now.year + _CALENDAR_CYCLE, 3, 15, 23))
    has_time = moment.hour == other.hour
    if (moment.month, moment.day) != (other.month, other.day):
        if not has_time or (moment.month, moment.day, other.month, other.day) != (1, 1, 3, 15):
            raise ValueError
        return datetime.combine(now, moment.timetz())
    if moment.year != other.year:
        _check_past(moment.month, moment.day)
    return moment if has_time or not end else datetime.combine(moment, moment.max.time())


def _year_first(date: re.Match[str]) -> str:
    """With dots the day comes first. Otherwise it must be plain which number is the day."""
    if date[2] == "." and not date[4]:
        return f"{date[1]}:{date[3]}"  # a time of day, such as 14.30
    day, month, year = int(date[1]), int(date[3]), int(date[4] or datetime.now().year)
    if date[2] != "." and day <= 12 and day != month:
        if month <= 12:
            raise _Ambiguous("have the day or the month first")
        day, month = month, day
    if not date[4] and month <= 12:
        _check_past(month, day)
    return f"{year + 2000 * (year < 100)}-{month:02}-{day:02}"


def _check_past(month: int, day: int) -> None:
    """For a date with no year. In January, erasing "before 20 Dec" must not take everything."""
    if (month, day) > datetime.now().timetuple()[1:3]:
        raise _Ambiguous("be last year or later this year")
