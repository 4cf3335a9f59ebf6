def process_data(self, input_tables):
    days = input_tables["days"].merge(input_tables["airlines"]).rename(columns={"name": "airline"})
    months = days.groupby(["year_month", "airline"])[["flights", "late", "minutes"]].sum()
    months["mean_delay"] = months.pop("minutes") / months["flights"]
    return months.reset_index()
