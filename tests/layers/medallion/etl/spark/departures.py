from macros.flights import year_month


def process_data(self, input_tables):
    departed = input_tables["flights"].dropna(subset="dep_delay")
    return departed.withColumn("year_month", year_month(departed))
