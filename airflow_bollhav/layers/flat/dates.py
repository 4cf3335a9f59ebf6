"""Dates in other spellings than ISO's."""

import polars as pl

from airflow_bollhav.layers.flat.reading import Reading

_DAYS = (
    *("%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y", "%d.%m.%Y", "%Y/%m/%d", "%Y.%m.%d"),
    *("%d %B %Y", "%d-%B-%Y", "%B %d, %Y", "%B %d %Y"),
)
_TIMES = ("", " %H:%M", " %H:%M:%S%.f", " %I:%M %p", " %I:%M:%S %p")
_SHAPE = (
    r"^(\d\d?[./-]\d\d?[./-]\d{4}|\d\d?/\d\d?/\d\d|\d{4}[./]\d\d?[./]\d\d?"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}|[A-Za-z]{3,9} \d\d?,? \d{4})( \d\d?:[\d:.]+( [APap][Mm])?)?$"
)


def iso_dates(values: pl.Series, reading: Reading) -> pl.Series | None:
    """The column as ISO text, or `None` if it holds no dates to respell."""
    head = values.drop_nulls().head(100)
    if spelling := reading.options.date_format:
        return _as_declared(values, head, spelling, reading)
    if not head.str.contains(_SHAPE).all():
        return None

    spellings = [day + time for day in _DAYS for time in _TIMES]
    fitting = [each for each in spellings if _parsed(head, each).null_count() == 0]
    parsed = {each: _parsed(values, each) for each in fitting}
    whole = {
        each: dates
        for each, dates in parsed.items()
        # %Y would take 24 for the year 24.
        if dates.null_count() == values.null_count() and (dates.dt.year() > 99).all()
    }
    found = f"has dates such as {head[0]!r} in the column {values.name!r}"
    option = f'date_format: "{next(iter(whole), "%d/%m/%y")}"'
    if not reading.normalize:
        reading.warn(f"{found}. The job gets them as written, unless you name their form.", option)
        return None
    readings = list(whole.values())
    if not readings or any(not other.equals(readings[0]) for other in readings):
        raise reading.refusal(f"{found}, which do not all have one clear reading.", option)
    return _iso(readings[0], next(iter(whole)))


def _as_declared(
    values: pl.Series, head: pl.Series, spelling: str, reading: Reading
) -> pl.Series | None:
    try:
        if _parsed(head, spelling).null_count() == head.len():
            return None
    except pl.exceptions.PolarsError:
        fault = f"has the date_format {spelling!r}, which is not valid."
        raise reading.refusal(fault, 'date_format: "%d/%m/%Y"') from None
    dates = _parsed(values, spelling)
    if (odd := values.filter(dates.is_null()).drop_nulls()).len():
        raise reading.refusal(
            f"has {odd[0]!r} in the column {values.name!r}, which is not a date like {spelling}. "
            "Correct it, or list the column under text_columns."
        )
    return _iso(dates, spelling)


def _parsed(values: pl.Series, spelling: str) -> pl.Series:
    return values.str.to_datetime(spelling.replace(".%f", "%.f"), strict=False)


def _iso(dates: pl.Series, spelling: str) -> pl.Series:
    has_time = any(code in spelling for code in ("%H", "%I", "%T", "%R"))
    return dates.dt.to_string("%Y-%m-%d %H:%M:%S%.f" if has_time else "%Y-%m-%d")
