import polars as pl


def process_data(self, input_tables):
    days = input_tables["days"].join(input_tables["airlines"], on="carrier")
    return days.group_by("year_month", airline="name").agg(
        pl.sum("flights", "late"), mean_delay=pl.sum("minutes") / pl.sum("flights")
    )
