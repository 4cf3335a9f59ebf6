"""Give each column of text its type, from all of its values."""

import polars as pl

from airflow_bollhav.core.declaration import suggest
from airflow_bollhav.layers.flat.dates import iso_dates
from airflow_bollhav.layers.flat.numbers import is_number, plain_numbers, spelled_numbers
from airflow_bollhav.layers.flat.reading import Reading

MISSING = ("NA", "N/A", "n/a", "#N/A", "#NA", "<NA>", "NULL", "null", "None", "NaN", "nan")
_HEAD = 100


def with_types(table: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    for name in reading.options.text_columns:
        if name not in table.columns:
            near = suggest(name, table.columns)
            raise reading.refusal(f"has no column {name!r}, which text_columns lists.{near}")
    reading.repaired |= bool(reading.options.text_columns)
    undecided = table.select(pl.col(pl.String)).drop(reading.options.text_columns)
    columns = [_Column(raw, reading) for raw in undecided]
    # Columns such as 1.234 follow those of the file that can only be read one way.
    sure = {column.marks[0] for column in columns if len(column.marks) == 1}
    if any(kind.is_float() for kind in table.dtypes):
        sure.add(".")
    return table.with_columns(column.typed(sure) for column in columns)


class _Column:
    def __init__(self, raw: pl.Series, reading: Reading) -> None:
        self.raw, self.reading = raw, reading
        head = self._cleaned(raw.drop_nulls().head(_HEAD)).drop_nulls()
        # Most text shows at once that it is no number or date, and needs no further look.
        self.is_text = head.len() > 0 and not (
            head.str.contains(r"(?i)^([-+−(]?[\d.,]|[a-z]{3,9} \d|true$|false$)").any()
            or reading.options.date_format
        )
        self.values = head if self.is_text else self._cleaned(raw)
        self.marks = [] if self.is_text else self._decimal_marks(head)

    def typed(self, sure_marks: set[str]) -> pl.Series:
        values = self.values
        if self.is_text or values.null_count() == values.len():
            return self._text()
        if self.reading.options.date_format and (dates := self._dates()) is not None:
            return dates
        for typed in (self._booleans(), self._numbers(sure_marks)):
            if typed is not None:
                return self._noted(values, typed)
        if (dates := self._dates()) is not None:
            return dates
        if values.drop_nulls().head(_HEAD).str.contains(r"^\d{4}-\d\d-\d\d").all():
            return self._noted(values, values)
        self._report_odd_value()
        return self._text()

    def _noted(self, cleaned: pl.Series, result: pl.Series) -> pl.Series:
        self.reading.repaired = self.reading.repaired or not cleaned.equals(self.raw)
        return result

    def _cleaned(self, raw: pl.Series) -> pl.Series:
        values = raw.str.strip_chars()
        blanks = MISSING if self.reading.normalize or self.reading.blanks_in_text else ()
        return _without(values, ("", *blanks))

    def _text(self) -> pl.Series:
        if self.reading.normalize:
            trimmed = _without(self.raw.str.strip_chars(), ("",))
            return self._noted(trimmed, trimmed)
        return _without(self.raw, ("", *MISSING) if self.reading.blanks_in_text else ("",))

    def _booleans(self) -> pl.Series | None:
        if self.values.drop_nulls()[0].lower() not in ("true", "false"):
            return None
        words = self.values.str.to_lowercase()
        return words == "true" if words.is_in(["true", "false"]).all() else None

    def _decimal_marks(self, head: pl.Series) -> list[str]:
        """The decimal marks under which every value is a number."""
        declared = self.reading.options.decimal
        marks = [mark for mark in declared or ".," if is_number(head, mark).all()]
        return [mark for mark in marks if is_number(self.values, mark).all()]

    def _numbers(self, sure_marks: set[str]) -> pl.Series | None:
        reading, values = self.reading, self.values
        if reading.normalize and values.str.contains(r"^0\d+$").any():
            reading.repaired = True
            return None
        plain = plain_numbers(values)
        commas = reading.options.decimal == "," or "," in sure_marks or reading.separator == ";"
        if plain is not None and not (plain.dtype.is_float() and commas and "," in self.marks):
            return plain
        if not self.marks:
            return None

        sample = values.filter(values.str.contains(r"\D"))
        found = f"has numbers such as {sample.first()!r} in the column {values.name!r}"
        if reading.separator == "," and not (reading.normalize or reading.options.decimal):
            if plain is None and sample.len():
                reading.warn(
                    f"{found}. The job gets them as text, unless you name their decimal mark.",
                    f'decimal: "{self.marks[0]}"',
                )
            return plain
        marks = self.marks
        if len(marks) > 1 and values.str.contains("[.,]").any():
            marks = list(sure_marks)
            if len(marks) != 1:
                fault = f"{found}, where the mark could be a decimal one or group thousands."
                raise reading.refusal(f"{fault} Name the decimal mark.", 'decimal: ","')
        reading.repaired = True
        return spelled_numbers(values, marks[0])

    def _dates(self) -> pl.Series | None:
        dates = iso_dates(self.values, self.reading)
        self.reading.repaired |= dates is not None
        return dates

    def _report_odd_value(self) -> None:
        values = self.values.drop_nulls()
        if not is_number(values.head(_HEAD), ".").any() and not self.marks:
            return
        odd = values.filter(~(is_number(values, ".") | is_number(values, ",")))
        if 0 < odd.len() * 2 <= values.len():
            self.reading.warn(
                f"has {odd[0]!r} among the numbers of the column {values.name!r}, so the job gets "
                "that column as text. Correct the value, or declare the column as text.",
                f"text_columns: [{values.name}]",
            )


def _without(values: pl.Series, blanks: tuple[str, ...]) -> pl.Series:
    blank = values.is_in(blanks) if len(blanks) > 1 else values == blanks[0]
    return (
        pl.select(pl.when(~blank).then(values).alias(values.name)).to_series()
        if blank.any()
        else values
    )
