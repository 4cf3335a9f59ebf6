import polars as pl
from macros.flights import year_month


def process_data(self, input_tables):
    return (
        input_tables["flights"].drop_nulls("dep_delay").with_columns(year_month=year_month(pl.col))
    )
