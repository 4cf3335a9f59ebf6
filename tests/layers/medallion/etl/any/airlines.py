def process_data(self, input_tables):
    return input_tables["raw"][["carrier", "name"]]
