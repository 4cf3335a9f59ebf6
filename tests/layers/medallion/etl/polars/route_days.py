import polars as pl
from macros.flights import LATE_AFTER_MINUTES, ROUTE_DAY


def process_data(self, input_tables):
    delay = pl.col("dep_delay")
    days = input_tables["departures"].group_by(ROUTE_DAY)
    return days.agg(
        flights=pl.len().cast(pl.Int64),
        late=(delay > LATE_AFTER_MINUTES).sum().cast(pl.Int64),
        minutes=delay.sum(),
    )
