LATE_AFTER_MINUTES = 15
COLUMNS = ["year", "month", "day", "carrier", "origin", "dest", "dep_delay"]
ROUTE_DAY = ["year_month", "day", "carrier", "origin", "dest"]


def year_month(frame):
    """Works on pandas and Spark frames, and on `pl.col`."""
    column = frame if callable(frame) else frame.__getitem__
    return column("year") * 100 + column("month")
