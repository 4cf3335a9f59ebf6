from macros.flights import LATE_AFTER_MINUTES, ROUTE_DAY


def process_data(self, input_tables):
    departures = input_tables["departures"]
    days = departures.assign(late=departures["dep_delay"] > LATE_AFTER_MINUTES).groupby(ROUTE_DAY)
    return days.agg(flights=("late", "size"), late=("late", "sum"), minutes=("dep_delay", "sum"))
