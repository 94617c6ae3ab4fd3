"""A column of times, however spelled, as microseconds since 1970 UTC. Pure functions over polars columns."""

import re
from collections.abc import Callable
from typing import Literal

import polars as pl

from taskmine.reading.dates import read_setting
from taskmine.reading.table import as_text

# What a column's values mostly are. It decides what a bare number in it means.
# A counter is a step number or seconds from some start, and a clock is a time of day with no date.
Style = Literal["written", "clock", "epoch", "counter", "serial", "compact"]

_COUNTS = ("epoch", "counter")
_SECOND = 1_000_000
_DAY = 86_400 * _SECOND
_SERIAL_OF_1970 = 25_569
_SERIALS = (30_000, 60_000)  # A spreadsheet's day numbers from 1982 to 2064.
_FIRST_EPOCH = 10**8  # March 1973. Among real times, a smaller count stands for "unknown".
_YEAR_1000 = -30_610_224_000 * _SECOND
_YEAR_9999 = 253_370_764_800 * _SECOND
_COMPACT = r"^((?:19|20)\d\d)(0[1-9]|1[0-2])([0-3]\d)"
CLOCK = r"(?i)^\d\d?:\d\d(:\d\d([.,]\d+)?)? *([ap]m)? *(z|[+-][\d:]+)?$"
_DIGITS = "0123456789"
_RESPELLINGS = {
    r"^['\[]|['\]]$": "",
    r"^(\d\d?/\w+/\d{4}):": "$1 ",  # A web server's 01/Mar/2026:10:00:00.
    _COMPACT + r"[T _-]?(\d\d)(\d\d)(\d\d)": "$1-$2-$3 $4:$5:$6",
    _COMPACT + r"[T _-]?(\d\d)(\d\d)(Z?)$": "$1-$2-$3 $4:$5$6",
    r"^([^:]{6,}[ T_]\d\d?)[.-](\d\d)[.-](\d\d)": "$1:$2:$3",
    r"^([^:]{6,}[ T_]\d\d?)[.h](\d\d)$": "$1:$2",
    r"(:\d\d:\d\d)[,:](\d)": "$1.$2",
    r"^([^:]*\d[^:]*)$": "$1 00:00",
}


def style_of(sample: pl.Series) -> Style:
    text = as_text(sample).drop_nulls()
    numbers = _as_numbers(text).drop_nulls()
    if 2 * len(numbers) <= len(text):
        return "clock" if 2 * text.str.contains(CLOCK).sum() > len(text) else "written"
    if 2 * text.str.contains(_COMPACT + r"(\d{4}|\d{6})?$").sum() > len(text):
        return "compact"
    is_serial = numbers.is_between(*_SERIALS).all() and (numbers - numbers.min() < 4_000).all()
    # Whole numbers of that size are as likely to be seconds since midnight.
    if is_serial and ((numbers % 1 != 0).any() or re.search("(?i)date|day", sample.name)):
        return "serial"
    return "epoch" if 2 * (numbers >= _FIRST_EPOCH).sum() > len(numbers) else "counter"


def parse_times(values: pl.Series, style: Style, timezone: str = "UTC") -> pl.DataFrame:
    """Columns `day_first` and `month_first`, null where that reading fails, and `nanoseconds` for ties.

    The two readings differ only for dates such as 01/02/2026, which the whole column has to settle.

    >>> parse_times(pl.Series(["1970-01-03T01:00:01+01:00", "13/01/1970 00:00"]), "written").rows()
    [(172801000000, 172801000000, 0), (1036800000000, None, 0)]
    """
    times = _parse(values, style, timezone)
    # Placeholders such as 0 and 0001-01-01 are no times.
    earliest = _FIRST_EPOCH * _SECOND if style == "epoch" else _YEAR_1000
    readings = pl.col("day_first", "month_first")
    return times.with_columns(pl.when(readings.is_between(earliest, _YEAR_9999)).then(readings))


def _parse(values: pl.Series, style: Style, timezone: str) -> pl.DataFrame:
    if isinstance(values.dtype, pl.Datetime) or values.dtype == pl.Date:
        return _from_datetimes(values, timezone)
    if values.dtype == pl.Duration:
        return _readings(values.dt.total_microseconds())
    if values.dtype.is_integer() and style in _COUNTS:
        return _from_epoch(values.cast(pl.Int64, strict=False))
    first = next(iter(as_text(values.head(20)).drop_nulls()), "")
    is_iso = bool(re.fullmatch(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(\.\d{3}|\.\d{6})?Z?", first))
    # Trimming costs half as much as parsing.
    text = values if is_iso and values.dtype == pl.String else as_text(values)
    parsers: list[Callable[[pl.Series], pl.DataFrame]] = [
        lambda text: _from_written(text, style, timezone),
        lambda text: _from_numbers(text, style, timezone),
        lambda text: _from_written(_respelled(text), style, timezone),
    ]
    if style in (*_COUNTS, "serial"):
        parsers.insert(0, parsers.pop(1))
    if is_iso:
        parsers.insert(0, lambda text: _from_iso(text, first, timezone))
    times = parsers[0](text)
    for parse in parsers[1:]:
        left = (times["day_first"].is_null() & times["month_first"].is_null() & text.is_not_null()).arg_true()
        if left.is_empty():
            break
        found = parse(as_text(text[left]))
        times = pl.DataFrame([column.clone().scatter(left, found[column.name]) for column in times])
    return times


def _readings(microseconds: pl.Series, nanoseconds: pl.Series | int = 0) -> pl.DataFrame:
    time = pl.col("day_first")
    return microseconds.to_frame("day_first").select(
        time, month_first=time, nanoseconds=pl.lit(nanoseconds).cast(pl.Int16)
    )


def _from_datetimes(values: pl.Series, timezone: str) -> pl.DataFrame:
    microseconds = values.dt.epoch("us")
    if getattr(values.dtype, "time_zone", None) is None:
        microseconds = _to_utc(microseconds, timezone)
    return _readings(microseconds, values.dt.epoch("ns") % 1000 if values.dtype == pl.Datetime("ns") else 0)


def _from_iso(text: pl.Series, like: str, timezone: str) -> pl.DataFrame:
    """The commonest spellings, which polars parses several times faster if their width is fixed."""
    digits = len(like.rstrip("Z")) - len("2026-03-01 10:00:00.")
    spelling = (
        f"%Y-%m-%d{like[10]}%H:%M:%S"
        + (f".%{digits}f" if digits > 0 else "")
        + ("Z" if like[-1] == "Z" else "")
    )
    is_alike = text.str.len_bytes() == len(like)
    alike = text if is_alike.all() else text.set(~is_alike, None)
    times = alike.str.to_datetime(spelling, time_unit="us", strict=False, cache=False).dt.epoch("us")
    return _readings(times if like[-1] == "Z" else _to_utc(times, timezone))


def _as_numbers(text: pl.Series) -> pl.Series:
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _from_numbers(text: pl.Series, style: Style, timezone: str) -> pl.DataFrame:
    whole = text.cast(pl.Int64, strict=False)
    if style in _COUNTS and whole.null_count() == text.null_count():
        return _from_epoch(whole)
    number, time = pl.lit(_as_numbers(text)), pl.lit(_from_epoch(whole)["day_first"])
    scale = (
        pl.when(number.abs() < 1e11)
        .then(1e6)
        .when(number.abs() < 1e14)
        .then(1e3)
        .when(number.abs() < 1e17)
        .then(1)
        .otherwise(1e-3)
    )
    time = time.fill_null((number * scale).round().cast(pl.Int64, strict=False))
    if style not in _COUNTS:
        # Among dates, a small number is a spreadsheet's day or a mistake, never a second of 1970.
        days = pl.when(number.is_between(*_SERIALS)).then(number - _SERIAL_OF_1970)
        local = pl.select((days * (_DAY // 1000)).round().cast(pl.Int64) * 1000).to_series()
        is_epoch = (number >= _FIRST_EPOCH) & ~text.str.contains(_COMPACT + r"(\d{4}|\d{6})$")
        time = pl.when(is_epoch).then(time).otherwise(_to_utc(local, timezone))
    return _readings(pl.select(time).to_series())


def _from_epoch(counts: pl.Series) -> pl.DataFrame:
    """Seconds, milliseconds, microseconds or nanoseconds. From 1974 on, the size tells which."""
    count = pl.col("count")
    below = [count.is_between(-(10**digits), 10**digits, closed="none") for digits in (11, 14, 17)]
    time = (
        pl.when(below[0])
        .then(count * _SECOND)
        .when(below[1])
        .then(count * 1000)
        .when(below[2])
        .then(count)
        .otherwise(count // 1000)
    )
    nanoseconds = pl.when(below[2]).then(0).otherwise(count % 1000)
    return _readings(*counts.to_frame("count").select(time=time, nanoseconds=nanoseconds))


def _respelled(text: pl.Series) -> pl.Series:
    for spelling, usual in _RESPELLINGS.items():
        text = text.str.replace_all(spelling, usual)
    return text


def _from_written(text: pl.Series, style: Style, timezone: str) -> pl.DataFrame:
    """The clock is cut out around its first colon and read in bulk. `dates.py` reads what is around it."""
    head, tail = pl.col("field_0"), pl.col("field_1")
    before, after = pl.col("before"), pl.col("after")
    parts = (
        text.str.splitn(":", 2)
        .struct.unnest()
        .lazy()
        .with_columns(
            before=head.str.strip_chars_end(_DIGITS), after=tail.str.strip_chars_start(_DIGITS + ":.,")
        )
        .with_columns(clock=tail.str.strip_suffix(after).str.splitn(":", 2))
        .select(
            before,
            after,
            hour=head.str.strip_prefix(before).cast(pl.Int64, strict=False),
            minute=pl.col("clock").struct[0].cast(pl.Int64, strict=False),
            second=pl.col("clock").struct[1].fill_null("0").cast(pl.Float64, strict=False),
        )
        .collect()
    )
    hour, minute, second, meridiem = map(pl.col, ("hour", "minute", "second", "meridiem"))
    is_clock = (
        (hour <= 24) & (minute < 60) & (second < 61) & (before.str.len_bytes() + after.str.len_bytes() < 100)
    )
    surroundings = parts.filter(is_clock).select(before, after).unique().rows()
    settings = pl.DataFrame(
        [
            (*around, *read_setting(around[0], around[1], needs_date=style != "clock"))
            for around in surroundings
        ],
        {
            "before": pl.String,
            "after": pl.String,
            "day_first": pl.Int64,
            "month_first": pl.Int64,
            "offset": pl.Int64,
            "meridiem": pl.String,
        },
        orient="row",
    )
    hour = pl.when(meridiem.is_null() | (hour > 12)).then(hour).otherwise(hour % 12 + 12 * (meridiem == "p"))
    nanoseconds = (second * 1e9).round().cast(pl.Int64, strict=False)
    clock = pl.when(is_clock).then((hour * 60 + minute) * 60 * _SECOND + nanoseconds // 1000)
    local = parts.join(settings, on=["before", "after"], how="left", maintain_order="left").select(
        pl.col("day_first", "month_first") * _DAY + clock,
        "offset",
        nanoseconds=(nanoseconds % 1000).cast(pl.Int16),
    )
    return local.select(
        *(
            (pl.col(reading) - pl.col("offset") * _SECOND).fill_null(_to_utc(local[reading], timezone))
            for reading in ("day_first", "month_first")
        ),
        "nanoseconds",
    )


def _to_utc(local: pl.Series, timezone: str) -> pl.Series:
    """An hour that the clocks repeat is taken as the first. One that they skip is moved on by the skip."""
    if timezone == "UTC":
        return local

    def converted(times: pl.Series) -> pl.Series:
        wall = times.cast(pl.Datetime("us"))
        return wall.dt.replace_time_zone(timezone, ambiguous="earliest", non_existent="null").dt.epoch("us")

    times = converted(local)
    # Left null, a skipped hour would pass for proof that the day and the month are the other way round.
    return (
        times.fill_null(converted(local - _DAY) + _DAY) if times.null_count() > local.null_count() else times
    )
