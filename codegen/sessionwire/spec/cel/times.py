"""Timestamps and durations, exact to the nanosecond."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from fractions import Fraction
from typing import Any
from zoneinfo import ZoneInfo

from .values import Duration, EvaluationError, Timestamp, as_string, kind, undefined

SECOND = 10**9

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEARS_1_TO_9999 = range(-62_135_596_800 * SECOND, 253_402_300_800 * SECOND)
_OFFSET = r"(?:[01]\d|2[0-3]):[0-5]\d"
_RFC_3339 = re.compile(
    rf"(\d{{4}}-\d\d-\d\d[T ]{_OFFSET}):([0-5]\d|60)(?:\.(\d+))?(Z|[+-]{_OFFSET})", re.ASCII | re.IGNORECASE
)
_UNITS = {"ns": 1, "us": 10**3, "µs": 10**3, "ms": 10**6, "s": SECOND, "m": 60 * SECOND, "h": 3600 * SECOND}
_AMOUNT = re.compile(rf"(\d+(?:\.\d*)?|\.\d+)({'|'.join(_UNITS)})", re.ASCII)

_TIMESTAMP_PARTS: dict[str, Callable[[datetime], int]] = {
    "getFullYear": lambda time: time.year,
    "getMonth": lambda time: time.month - 1,
    "getDate": lambda time: time.day,
    "getDayOfMonth": lambda time: time.day - 1,
    "getDayOfWeek": lambda time: time.isoweekday() % 7,
    "getDayOfYear": lambda time: time.timetuple().tm_yday - 1,
    "getHours": lambda time: time.hour,
    "getMinutes": lambda time: time.minute,
    "getSeconds": lambda time: time.second,
    "getMilliseconds": lambda time: time.microsecond // 1000,
}
_DURATION_PARTS = {"getHours": "h", "getMinutes": "m", "getSeconds": "s", "getMilliseconds": "ms"}


def checked_timestamp(nanoseconds: int) -> Timestamp:
    if nanoseconds in _YEARS_1_TO_9999:
        return Timestamp(nanoseconds)
    raise EvaluationError("the timestamp is out of range")


def checked_duration(nanoseconds: int) -> Duration:
    if -(2**63) <= nanoseconds < 2**63:
        return Duration(nanoseconds)
    raise EvaluationError("the duration is out of range")


def timestamp(value: Any) -> Timestamp:
    if isinstance(value, Timestamp):
        return value
    if kind(value) == "int":
        return checked_timestamp(value * SECOND)
    if not (found := _RFC_3339.fullmatch(as_string(value))):
        raise EvaluationError(f"{value!r:.60} is not an RFC 3339 time")
    minute, second, fraction, zone = found.groups("")
    seconds = (datetime.fromisoformat((minute + zone).upper()) - _EPOCH) // timedelta(seconds=1) + int(second)
    return checked_timestamp(seconds * SECOND + int(fraction[:9].ljust(9, "0")))


def duration(value: Any) -> Duration:
    if isinstance(value, Duration):
        return value
    text = as_string(value)
    amounts = text[1:] if text.startswith(("+", "-")) else text
    if amounts != "0" and (not amounts or _AMOUNT.sub("", amounts)):
        raise EvaluationError(f"{value!r:.60} is not a duration")
    total = sum(int(Fraction(number) * _UNITS[unit]) for number, unit in _AMOUNT.findall(amounts))
    return checked_duration(-total if text[0] == "-" else total)


def time_text(value: Timestamp | Duration) -> str:
    if isinstance(value, Timestamp):
        return f"{_in_utc(value).isoformat()[:19]}{_fraction(value.nanoseconds)}Z"
    length = abs(value.nanoseconds)
    return f"{'-' * (value.nanoseconds < 0)}{length // SECOND}{_fraction(length)}s"


def _fraction(nanoseconds: int) -> str:
    return f".{nanoseconds % SECOND:09}".rstrip("0").rstrip(".")


def _in_utc(value: Timestamp) -> datetime:
    return _EPOCH + timedelta(microseconds=value.nanoseconds // 1000)


def _zone(name: str) -> tzinfo:
    if re.fullmatch(f"[+-]?{_OFFSET}", name, re.ASCII):
        offset = timedelta(hours=int(name[-5:-3]), minutes=int(name[-2:]))
        return timezone(-offset if name[0] == "-" else offset)
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        raise EvaluationError(f"there is no time zone {name!r:.60}") from None


def _accessor(name: str) -> Callable[..., int]:
    def get(value: Any, zone: Any = "UTC") -> int:
        if isinstance(value, Timestamp):
            return _TIMESTAMP_PARTS[name](_in_utc(value).astimezone(_zone(as_string(zone))))
        if not (isinstance(value, Duration) and name in _DURATION_PARTS and zone == "UTC"):
            raise undefined(name, value)
        count = abs(value.nanoseconds) // _UNITS[_DURATION_PARTS[name]]
        count = count % 1000 if name == "getMilliseconds" else count
        return -count if value.nanoseconds < 0 else count

    return get


ACCESSORS = {name: _accessor(name) for name in _TIMESTAMP_PARTS}
