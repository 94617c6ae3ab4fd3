"""What stands around the clock in a written time: the date, AM or PM, and the zone.

A log has few distinct dates, so these are read one by one in Python, and any spelling is affordable.
"""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

_MONTH_NAMES = (
    "jan january januar janvier janv enero ene",
    "feb february februar février févr febrero",
    "mar march märz mär mrz mars marzo",
    "apr april avril avr abril abr",
    "may mai mayo",
    "jun june juni juin junio",
    "jul july juli juillet juil julio",
    "aug august août agosto ago",
    "sep sept september septembre septiembre",
    "oct october okt oktober octobre octubre",
    "nov november novembre noviembre",
    "dec december dez dezember décembre déc diciembre dic",
)
_MONTHS = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
_FILLER = re.compile(
    r"t|at|of|de|um|uhr|st|nd|rd|th|[年月日년월일]|(mon|tues?|wed(nes)?|thu(rs?)?|fri|sat(ur)?|sun)(day)?"
)
_ZONE_HOURS = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9}
_ZONE_HOURS |= {"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_OFFSET = re.compile(r"(?<!\d)([+-])([01]?\d|2[0-3])(?::?([0-5]\d))?(?![\d/.-])")
_MERIDIEM = re.compile(r"^ *([ap])\.? ?m\b\.?")
_EPOCH = date(1970, 1, 1).toordinal()


class Setting(NamedTuple):
    """Days since 1970 under each reading of a date such as 01/02/2026. None where that reading fails."""

    day_first: int | None
    month_first: int | None
    offset_seconds: int | None
    meridiem: str | None


@lru_cache(maxsize=2**16)
def read_setting(before: str, after: str, needs_date: bool) -> Setting:
    after = re.sub(r"\([^()]*\)|\[[^\[\]]*\]", " ", after.lower()).replace("\u202f", " ").replace("\xa0", " ")
    meridiem, offset = _MERIDIEM.match(after), _OFFSET.search(after)
    rest = _OFFSET.sub(" ", _MERIDIEM.sub(" ", after), count=1)
    words = re.findall(r"\d+|[^\W\d_]+", f"{before.lower()} {rest}")
    seconds = next((_ZONE_HOURS[word] * 3600 for word in words if word in _ZONE_HOURS), None)
    if offset:
        seconds = int(offset[1] + "1") * (int(offset[2]) * 3600 + int(offset[3] or 0) * 60)
    words = [word for word in words if word not in _ZONE_HOURS and not _FILLER.fullmatch(word)]
    days = _days(words) if words or needs_date else (0, 0)
    return Setting(*days, seconds, meridiem[1] if meridiem else None)


def _days(words: list[str]) -> tuple[int | None, int | None]:
    if len(words) == 1 and len(words[0]) == 8:
        words = [words[0][:4], words[0][4:6], words[0][6:]]
    numbers = [word for word in words if word.isdecimal()]
    months = [str(_MONTHS[word]) for word in words if word in _MONTHS]
    if len(words) != 3 or len(numbers) + len(months) != 3 or len(months) > 1:
        return None, None
    if months:
        day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
        return (_day(year, months[0], day),) * 2
    first, second, third = numbers
    if len(first) == 4:
        return (_day(first, second, third),) * 2
    return _day(third, second, first), _day(third, first, second)


def _day(year: str, month: str, day: str) -> int | None:
    if len(year) not in (2, 4):
        return None
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return date(century + int(year), int(month), int(day)).toordinal() - _EPOCH
    except (ValueError, OverflowError):
        return None
