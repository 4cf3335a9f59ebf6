"""A Python model that upserts, with a check that only warns."""

from airflow_bollhav.model import Model, State, Target, WriteMode
from airflow_bollhav.postgres import PostgresColumn, PostgresType
from airflow_bollhav.testing import in_range

from .nyc import DAILY, YEAR_2013, read_hours

COLUMNS = [
    PostgresColumn("origin", primary_key=True),
    PostgresColumn(
        "time_hour", data_type=PostgresType.TIMESTAMPTZ, primary_key=True, partition_on=True
    ),
    PostgresColumn("temp", data_type=PostgresType.FLOAT, description="°F"),
    PostgresColumn("wind_speed", data_type=PostgresType.FLOAT, description="Miles per hour"),
    PostgresColumn("precip", data_type=PostgresType.FLOAT, description="Inches"),
]


def read_weather(interval):
    return read_hours("weather.csv", interval).select(column.name for column in COLUMNS)


weather = Model(
    description="Hourly readings at the three airports.",
    target=Target("weather", "raw", columns=COLUMNS, write_mode=WriteMode.UPSERT_NO_DELETE),
    contract=YEAR_2013,
    batching=DAILY,
    state=State(),
    tags={"ingest"},
    read=read_weather,
    # On 12 February, Newark reported a wind of 1,048 miles per hour. The day loads, flagged.
    checks=[in_range("wind_speed", 0, 150, severity="warn")],
)
