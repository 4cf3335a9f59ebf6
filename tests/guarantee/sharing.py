"""Have units share commits whatever their speed, so that a test needs few and no quiet machine."""

from contextlib import contextmanager
from unittest import mock

from airflow_bollhav.engine import pace, shared_commits


@contextmanager
def sharing_commits(*, after=0, most=32):
    """`after` so many units in a row have landed alone."""
    limits = {"QUICK_UNITS_FIRST": after, "MOST_UNITS": most, "MOST_SECONDS": 60}
    with (
        mock.patch.multiple(shared_commits, **limits),
        mock.patch.object(pace, "QUICK_SECONDS", 60),
    ):
        yield


def commit_sizes(database, model):
    """How many intervals each commit of the model's has landed, oldest first."""
    return database.column(
        f"SELECT count(*) FROM z_bollhav.ledger WHERE full_name = '{model.name}' "
        "GROUP BY xmin::text::bigint ORDER BY xmin::text::bigint"
    )
