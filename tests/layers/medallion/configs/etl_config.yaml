# The flights that left New York in 2013. The tests swap the engine and the format.
configs:
  schema: flights
  table_format: parquet
  enforce_tests: true
  normalize_values: true

layers:
  flatfile: etl/any
  bronze: etl/polars
  silver: etl/polars
  gold: etl/polars

gold:
  - module: carrier_months
    class_name: ETLBaseParquetPolars
    input_tables: {days: silver_route_days, airlines: flatfile_airlines}
    output_table_name: carrier_months
    tests:
      - unique: [year_month, airline]
      - schema: [year_month, airline, flights, late, mean_delay]

silver:
  - module: route_days
    class_name: ETLBaseParquetPolars
    input_tables: {departures: bronze_departures}
    output_table_name: route_days
    incremental: true
    partition_by: [year_month]
    tests:
      - row_count: {min: 1}

bronze:
  - module: departures
    class_name: ETLBaseParquetPolars
    input_tables: {flights: flatfile_flights}
    output_table_name: departures
    tests:
      - not_null: [year_month, dep_delay]

flatfile:
  - module: flights
    class_name: ETLBaseParquetPolars
    input_tables: {raw: flights.csv}
    output_table_name: flights
  - module: airlines
    class_name: ETLBaseParquetPolars
    input_tables: {raw: airlines.csv}
    output_table_name: airlines
