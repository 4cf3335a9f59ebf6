from pyspark.sql import functions as F


def process_data(self, input_tables):
    days = input_tables["days"].join(input_tables["airlines"], "carrier")
    return days.groupBy("year_month", F.col("name").alias("airline")).agg(
        F.sum("flights").alias("flights"),
        F.sum("late").alias("late"),
        (F.sum("minutes") / F.sum("flights")).alias("mean_delay"),
    )
