import asyncio
from datetime import UTC, date, datetime

import pytest

import airflow_bollhav.components as il
from tests.components.parts import DAILY, JAN_1, JAN_2, JAN_3, WINDOWED, giving, stored

HOUR, DAY, MONTH, YEAR = il.TimeGranularity
MEMORY = {"destinations": [il.MemoryDestination()]}


@il.source
class Finance(il.Source):
    office: str = il.InputField("", discriminator=True)

    @il.asset
    def budget(self):
        return {"amount": 100, "office": self.office}


@il.source
class Ads(il.Source):
    fails: bool = False

    @il.asset(
        partitioning=DAILY,
        relations={"budget": il.Relation("asset", "finance.budget", optional=True)},
    )
    def report(self, context, clicks: il.Upstream, campaigns: il.Upstream, budget=None):
        seen = {
            "clicks": clicks.data,
            "campaigns": campaigns.rows,
            "budget": budget and budget.rows,
        }
        return {"day": context.partition_date, **seen}

    @il.asset(partitioning=DAILY)
    def clicks(self, context):
        if self.fails:
            raise OSError("down")
        return {"day": context.partition_date}

    @il.asset
    def campaigns(self):
        return {"id": 1}


@pytest.mark.parametrize(
    "granularity, key, bounds",
    [
        (
            HOUR,
            "2024-02-29T23",
            (datetime(2024, 2, 29, 23, tzinfo=UTC), datetime(2024, 3, 1, tzinfo=UTC)),
        ),
        (DAY, "2024-02-29", (date(2024, 2, 29), date(2024, 3, 1))),
        (MONTH, "2024-02", (date(2024, 2, 1), date(2024, 3, 1))),
        (YEAR, "2024", (date(2024, 1, 1), date(2025, 1, 1))),
    ],
)
def test_a_partition_has_a_key_and_half_open_bounds(granularity, key, bounds):
    partition = il.TimePartition(datetime.fromisoformat("2024-03-01T00:30+01:00"), granularity)
    assert (partition.key, partition.bounds, partition.value) == (key, bounds, bounds[0])
    assert il.TimePartition(key, granularity) == partition
    config = il.TimePartitionConfig(column="at", granularity=granularity)
    asset = giving(lambda context: {"key": context.partition.key}, partitioning=config)
    assert asset().run(partition) == [{"key": key}]


@pytest.mark.parametrize("granularity, size", [(HOUR, 769), (DAY, 33), (MONTH, 3), (YEAR, 2)])
def test_a_window_includes_its_end(granularity, size):
    window = il.TimePartitionWindow(date(2025, 12, 31), date(2026, 2, 1), granularity)
    assert len(window) == len(set(window)) == size
    assert list(window)[-1] == il.TimePartition(date(2026, 2, 1), granularity)


@pytest.mark.parametrize(
    "when, message",
    [
        (None, "Pass a partition"),
        (il.TimePartition(JAN_2, MONTH), "is by month"),
        (il.TimePartition(JAN_1), "starts at 2026-01-02"),
        (il.TimePartitionWindow(JAN_2, JAN_3), "allow_window=True"),
        ("01/02/2026", "ambiguous"),
    ],
)
def test_a_partition_that_does_not_suit_the_asset_is_refused(when, message):
    asset = giving([], partitioning=il.TimePartitionConfig(column="day", start=JAN_2))
    with pytest.raises(il.PartitionError, match=message):
        asset().run(when)


@pytest.mark.parametrize(
    "partitioning, when, attribute, message",
    [
        (None, JAN_1, "window", "not partitioned"),
        (None, JAN_1, "partition_date", "not partitioned"),
        (WINDOWED, il.TimePartitionWindow(JAN_1, JAN_2), "partition", "2 partitions"),
        (
            il.TimePartitionConfig(column="at", granularity="month"),
            JAN_1,
            "partition_date",
            "not by day",
        ),
    ],
)
def test_the_context_explains_what_does_not_apply(partitioning, when, attribute, message):
    asset = giving(lambda context: getattr(context, attribute), partitioning=partitioning)
    with pytest.raises(AttributeError, match=message):
        asset().run(when)


def test_the_context_has_the_asset_metadata_and_a_logger(caplog):
    def data(context):
        context.logger.warning("page %d", 1)
        return {"key": context.asset.key, "who": context.metadata["who"]}

    assert giving(data)().run(metadata={"who": "me"}) == [{"key": "things", "who": "me"}]
    assert "page 1" in caplog.text


def test_run_writes_nothing_and_materialize_writes_everywhere(tmp_path):
    destinations = [il.MemoryDestination(), il.CSVDestination(base_path=tmp_path)]
    asset = giving({"a": "x"})(destinations=destinations)
    assert asset.run() == [{"a": "x"}]
    for destination in destinations:
        with pytest.raises(il.DataNotFoundError):
            stored(asset, destination=destination)
    assert asset.materialize() == [{"a": "x"}]
    assert [stored(asset, destination=each) for each in destinations] == [[{"a": "x"}]] * 2


def test_async_assets_run_inside_and_outside_a_loop():
    @il.source
    class Slow(il.Source):
        @il.asset
        async def once(self):
            await asyncio.sleep(0)
            return {"n": 1}

        @il.asset
        async def paged(self):
            for n in (1, 2):
                await asyncio.sleep(0)
                yield [{"n": n}]

    slow = Slow(**MEMORY)

    async def in_a_notebook():
        result = await il.DAG(slow).materialize_async()
        return (
            slow.once.run(),
            await slow.once.run_async(),
            await slow.once.materialize_async(),
            result.status,
        )

    assert slow.paged.run() == [{"n": 1}, {"n": 2}]
    assert asyncio.run(in_a_notebook()) == (*[[{"n": 1}]] * 3, "completed")


def test_upstreams_are_read_back_for_the_partition_in_dependency_order():
    ads = Ads(**MEMORY)
    dag = il.DAG(ads, Finance(**MEMORY))
    assert [dag.materialize(day).status for day in (JAN_1, JAN_2)] == ["completed"] * 2
    budget = [{"amount": 100, "office": ""}]
    assert stored(ads.report, JAN_2) == [
        {"day": JAN_2, "clicks": [{"day": JAN_2}], "campaigns": [{"id": 1}], "budget": budget}
    ]


def test_nothing_stored_warns_and_an_unmatched_optional_upstream_is_none(caplog):
    ads = Ads(**MEMORY)
    assert ads.report.run(JAN_1, il.DAG(ads)) == [
        {"day": JAN_1, "clicks": None, "campaigns": [], "budget": None}
    ]
    assert "reads ads.clicks, and finds nothing" in caplog.text


def test_reading_an_upstream_needs_a_dag_and_a_destination():
    ads = Ads()
    with pytest.raises(il.AssetError, match="Pass dag="):
        ads.report.run(JAN_1)
    with pytest.raises(il.AssetError, match="no destination to be read from"):
        ads.report.run(JAN_1, il.DAG(ads))


def test_default_destination_key_picks_what_is_read(tmp_path):
    both = [il.MemoryDestination(), il.CSVDestination(base_path=tmp_path)]
    for key, campaign in ((None, 1), ("csv_destination", "1")):
        ads = Ads(destinations=both, default_destination_key=key)
        ads.campaigns.materialize()
        assert ads.report.run(JAN_1, il.DAG(ads))[0]["campaigns"] == [{"id": campaign}]
    with pytest.raises(il.ConfigError, match="keys are memory_destination, csv_destination"):
        il.DAG(ads(default_destination_key="csv"))


def test_disabled_and_absent_upstreams_are_read_but_not_materialized():
    ads = Ads(**MEMORY)
    ads.clicks.materialize(JAN_1)
    broken = ads(fails=True)
    for dag in (il.DAG(broken(select=["report"])), il.DAG(broken.report)):
        assert dag.materialize(JAN_1).completed_ids == [ads.report.id]
        assert stored(ads.report, JAN_1)[0]["clicks"] == [{"day": JAN_1}]
    assert broken(enabled=False).clicks.materialize(JAN_1) is None


def test_a_failure_is_reported_and_holds_back_only_its_readers():
    ads = Ads(fails=True, **MEMORY)
    result = il.DAG(ads).materialize(JAN_1)
    assert (result.status, result.failed_ids) == (il.RunStatus.FAILED, [ads.clicks.id])
    assert (result.completed_ids, result.skipped_ids) == ([ads.campaigns.id], [ads.report.id])
    assert str(result.errors["ads.clicks"]) == "down"


def test_a_wildcard_takes_every_sources_asset_and_one_slot_must_be_unambiguous():
    offices = [Finance(office=name, **MEMORY) for name in ("b", "a")]

    @il.asset(relations={"budgets": il.Relation("asset", "*.budget", many=True)})
    def total(budgets: list[il.Upstream]):
        return [{"table": each.asset.table, **each.rows[0]} for each in budgets]

    asset = total(**MEMORY)
    il.DAG(asset, *offices).materialize()
    assert [row["table"] for row in stored(asset)] == ["budget__a", "budget__b"]
    with pytest.raises(il.ConfigError, match=r"could be finance.budget__a or finance.budget__b"):
        il.DAG(Ads(), *offices)
    ads = Ads(budget=offices[0].budget, **MEMORY)
    assert ads.report.run(JAN_1, il.DAG(ads, *offices))[0]["budget"][0]["office"] == "b"


def test_two_accounts_read_their_own_siblings():
    north, south = Ads(dataset="north", **MEMORY), Ads(dataset="south", fails=True, **MEMORY)
    result = il.DAG(north, south).materialize(JAN_1)
    assert (list(result.errors), result.skipped_ids) == (["south.clicks"], [south.report.id])


def reading(other, key, **options):
    return giving([], key, relations={"other": il.Relation("asset", other)}, **options)()


@pytest.mark.parametrize(
    "members, message",
    [
        ([reading("b", "a"), reading("a", "b")], "read each other"),
        ([reading("budgets", "a"), Finance()], "there is none. Did you mean 'budget'"),
        ([reading("ads.clicks", "a"), Ads()], "not partitioned and reads ads.clicks"),
        (
            [
                reading(
                    "*.clicks",
                    "a",
                    partitioning=il.TimePartitionConfig(column="d", granularity=YEAR),
                ),
                Ads(),
            ],
            "by year and reads ads.clicks, which is by day",
        ),
        ([Ads(), Ads(fails=True)], "discriminator=True"),
        ([Ads.campaigns()], "takes self, and is in no source"),
    ],
)
def test_a_dag_that_cannot_work_is_refused_when_built(members, message):
    with pytest.raises(il.ConfigError, match=message):
        il.DAG(*members)


def test_running_an_assets_class_asks_for_an_instance():
    with pytest.raises(TypeError, match="Make an instance"):
        Finance.budget.run(il.TimePartition(JAN_1))
