"""A timeless table. It declares no columns, so the first result decides them."""

from airflow_bollhav.model import Model, State, Target, Temporality
from airflow_bollhav.testing import unique

from .nyc import read_file

airlines = Model(
    description="The name behind each carrier code.",
    target=Target("airlines", "raw"),
    temporality=Temporality.TIMELESS,
    refresh=None,  # The file never changes, so load it once.
    state=State(),
    tags={"ingest"},
    read=lambda: read_file("airlines.csv"),
    checks=[unique("carrier")],
)
