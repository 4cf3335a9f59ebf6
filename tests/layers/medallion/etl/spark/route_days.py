from macros.flights import LATE_AFTER_MINUTES, ROUTE_DAY
from pyspark.sql import functions as F


def process_data(self, input_tables):
    days = input_tables["departures"].groupBy(ROUTE_DAY)
    return days.agg(
        F.count("*").alias("flights"),
        F.count_if(F.col("dep_delay") > LATE_AFTER_MINUTES).alias("late"),
        F.sum("dep_delay").alias("minutes"),
    )
