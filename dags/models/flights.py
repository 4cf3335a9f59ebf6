"""A Python model that replaces one day at a time."""

from airflow_bollhav.model import Model, State, Target, WriteMode
from airflow_bollhav.postgres import PostgresColumn, PostgresType
from airflow_bollhav.testing import accepted_values, not_null, row_count, unique

from .nyc import DAILY, YEAR_2013, read_hours

COLUMNS = [
    PostgresColumn("time_hour", data_type=PostgresType.TIMESTAMPTZ, partition_on=True),
    PostgresColumn("carrier"),
    PostgresColumn("flight", data_type=PostgresType.INTEGER),
    PostgresColumn("origin"),
    PostgresColumn("dest"),
    PostgresColumn("dep_time", data_type=PostgresType.SMALLINT, description="Null if cancelled"),
    PostgresColumn("dep_delay", data_type=PostgresType.SMALLINT, description="Minutes"),
    PostgresColumn("arr_delay", data_type=PostgresType.SMALLINT, description="Minutes"),
    PostgresColumn("distance", data_type=PostgresType.SMALLINT, description="Miles"),
]


def read_flights(interval):
    return read_hours("flights.csv.zip", interval).select(column.name for column in COLUMNS)


flights = Model(
    description="Every flight that was scheduled to leave New York.",
    target=Target("flights", "raw", columns=COLUMNS, write_mode=WriteMode.RECREATE_PARTITION),
    contract=YEAR_2013,
    batching=DAILY,
    state=State(),
    tags={"ingest"},
    read=read_flights,
    checks=[
        row_count(min=500),
        not_null("carrier", "flight"),
        unique("time_hour", "carrier", "flight"),
        accepted_values("origin", ["EWR", "JFK", "LGA"]),
    ],
)
