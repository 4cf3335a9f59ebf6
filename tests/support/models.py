"""Small models whose source a test can watch and break."""

from datetime import UTC, timedelta

from airflow_bollhav.model import (
    Batch,
    Contract,
    Model,
    Source,
    SourceModel,
    State,
    Target,
    Temporality,
    TimeChunking,
    UpstreamContract,
    WriteMode,
)
from airflow_bollhav.postgres import PostgresColumn, PostgresType
from tests.support.running import at


class SourceDown(Exception):
    pass


class Feed:
    """A reader that gives `rows` rows per interval, and fails on those that start at `broken`."""

    def __init__(self, rows=1):
        self.rows = rows
        self.broken = set()
        self.calls = []

    def __call__(self, interval):
        start = interval.since if interval else at("2000-01-01")
        self.calls.append(start)
        yield [{"at": start + timedelta(seconds=n), "n": n} for n in range(self.rows)]
        if start in self.broken:
            raise SourceDown("the source is down")

    def take_days(self):
        """The days read since the last call, as MM-DD."""
        days, self.calls = [f"{start:%m-%d}" for start in self.calls], []
        return days


def columns(partition=True, key=False):
    return [
        PostgresColumn(
            "at", data_type=PostgresType.TIMESTAMPTZ, partition_on=partition, primary_key=key
        ),
        PostgresColumn("n", data_type=PostgresType.BIGINT),
    ]


def batched(
    name="a", begin="2024-01-01", end=None, chunk="@daily", tz=UTC, time=None, target=None, **model
):
    """raw.<name>, replacing day by day. `time` and `target` hold further keywords for those."""
    defaults = {"columns": columns(), "write_mode": WriteMode.RECREATE_PARTITION}
    return Model(
        Target(name, "raw", **defaults | (target or {})),
        Contract(begin and at(begin), end and at(end)),
        Batch(TimeChunking(chunk, tz=tz, **time or {}), retries=model.pop("retries", None)),
        **{"state": State(), "read": Feed()} | model,
    )


def timeless(name="dim", target=None, **model):
    return Model(
        Target(name, "raw", **{"columns": columns(partition=False)} | (target or {})),
        **{"state": State(), "read": Feed(), "temporality": Temporality.TIMELESS} | model,
    )


def on(name, contract=UpstreamContract.ENCAPSULATE, **source):
    """An `upstream=` list with one gate on raw.<name>."""
    return [Source(f"raw.{name}", type=SourceModel(), contract=contract, **source)]
