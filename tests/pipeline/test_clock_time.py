import time
from datetime import UTC, datetime, timedelta

import pytest

from pipeline import clock_time
from pipeline.clock_time import format_moment, parse_when


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-14 14:30",
        " 2027-03-14T14:30:00 ",
        "2027/03/14 14:30",
        "14.03.2027 14:30",
        "14.3.27 14.30",
        "14/03/2027 2:30 PM",
        "3/14/2027 2:30pm",
        "14 march 2027, 14:30",
        "Sun, March 14th 2027 at 14:30",
        "14:30 14-03-2027",
        "20270314T143000",
    ],
)
def test_one_moment_as_people_type_it(text):
    assert parse_when(text) == parse_when(text, end=True) == datetime(2027, 3, 14, 14, 30)


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-14T13:30Z",
        "2027-03-14 14:30+01:00",
        "2027-03-14 14:30 UTC+1",
        "2027-03-14 8:30 GMT-5",
    ],
)
def test_a_zone_counts(text):
    assert parse_when(text) == datetime(2027, 3, 14, 13, 30, tzinfo=UTC)


def test_days_and_times_relative_to_now():
    before = datetime.now().replace(hour=0, minute=0, second=0, microsecond=0)
    nine, afternoon, yesterday = map(parse_when, ["today 9:00", "2pm", "Yesterday"])
    if before.date() == datetime.now().date():  # unless midnight has just passed
        assert [nine, afternoon, yesterday] == [before + timedelta(hours=n) for n in (9, 14, -24)]
    for text, seconds in [("2h ago", 7200), ("90 mins ago", 5400), ("7 days ago", 604800)]:
        assert parse_when(text).timestamp() == pytest.approx(time.time() - seconds, abs=60)


def test_a_day_with_no_year_is_never_taken_for_one_still_to_come(monkeypatch):
    class January(datetime):
        @classmethod
        def now(cls):
            return cls(2027, 1, 14, 9)

    monkeypatch.setattr(clock_time, "datetime", January)
    for text in ("20 Dec", "December 20 14:30", "20/12", "15 Jan"):
        with pytest.raises(ValueError, match="last year or later this year"):
            parse_when(text)
    assert parse_when("14 Jan") == parse_when("14/1") == datetime(2027, 1, 14)
    assert parse_when("20 Dec 2027") == parse_when("20/12/27") == datetime(2027, 12, 20)


def test_dots_put_the_day_first_and_what_is_shown_can_be_typed():
    assert parse_when("01.02.2027") == datetime(2027, 2, 1)
    assert parse_when(format_moment(1.8e9)).timestamp() == 1.8e9
    assert [parse_when(text) for text in ("90", "1:30", "0:01:30,0", "", None)] == [90] * 3 + [
        None
    ] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("01/02/2027", "day or the month"),
        ("01/02 14:30", "day or the month"),
        ("March 2027", "not a time"),
        ("2027-02-30", "not a time"),
        ("2027-03-14 14:30 XYZT", "not a time"),
        ("Monday 14:30", "not a time"),
        ("5m", "not a time"),
        ("-5", "not a time"),
        ("soon", "not a time"),
        ("9" * 5000, "not a time"),
        ("99999999999 days ago", "not a time"),
    ],
)
def test_what_is_unclear_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        parse_when(text)
