import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import pytest

from airflow_bollhav.errors import DataError, PlanError
from airflow_bollhav.model import Staging, TZInterval
from tests.targets.postgres.driver import at, column, day, table

AT = column("at", "TIMESTAMPTZ", partition_on=True)
N = column("n", "BIGINT")
ID = column("id", "BIGINT", primary_key=True)
V = column("v")
STOCKHOLM = ZoneInfo("Europe/Stockholm")
staged_or_not = pytest.mark.parametrize(
    "staging", [None, Staging(keep_after_apply=True)], ids=["direct", "staged"]
)


def daily(**options):
    return table(AT, N, **{"zone": UTC, "write_mode": "RECREATE_PARTITION"} | options)


def upsert(*columns, **options):
    return table(*columns, write_mode="UPSERT_NO_DELETE", **options)


def rows(number, *values):
    return pl.DataFrame({"at": [at(number)] * len(values), "n": values})


def numbers(db):
    return db.column("SELECT n FROM raw.t ORDER BY n")


def leftovers(db):
    return db.column("SELECT tablename FROM pg_tables WHERE schemaname ~ '^(z_bollhav|pg_temp)'")


@staged_or_not
@pytest.mark.parametrize(
    ("result", "expected"),
    [
        (rows(2, 1).clear(), []),
        (None, []),
        ([], []),
        ([rows(2, 21), rows(2, 22), rows(2, 23)], [21, 22, 23]),
    ],
)
def test_replacing_a_day_leaves_the_others_alone(db, drive, staging, result, expected):
    driver = drive(daily(staging=staging))
    for number in (1, 2, 3):
        driver.load(rows(number, number * 10), day(number))
    assert driver.load(result, day(2)) == len(expected)
    assert numbers(db) == [10, *expected, 30]


@staged_or_not
def test_a_failed_reload_keeps_the_old_rows_and_a_reader_never_sees_none(db, drive, staging):
    driver = drive(daily(staging=staging))
    driver.load(rows(1, 1, 2, 3), day(1))
    tables = leftovers(db)

    def failing():
        yield rows(1, *range(20_000))
        assert numbers(db) == [1, 2, 3]
        raise ConnectionError("the source is down")

    with pytest.raises(ConnectionError):
        driver.load(failing(), day(1))
    driver.load(rows(2, 4), day(2))
    assert numbers(db) == [1, 2, 3, 4]
    assert len(leftovers(db)) == len(tables) * 2


@staged_or_not
def test_each_call_lands_at_once_and_only_the_first_clears(db, drive, staging):
    driver = drive(daily(staging=staging))
    driver.load(rows(1, 0), day(1))
    with driver.unit(day(1)):
        pass
    assert numbers(db) == [0]
    with driver.unit(day(1)) as write:
        write.write(rows(1, 1))
        assert driver.conn.execute("SELECT n FROM raw.t").fetchall() == [(1,)]
        driver.conn.commit()
        write.write(rows(1, 2))
    assert (write.rows, numbers(db)) == (2, [1, 2])


def test_a_caught_error_does_not_commit_half_a_write(db, drive):
    driver = drive(daily())
    with pytest.raises(DataError, match="failed partway"), driver.unit(day(1)) as write:  # noqa: SIM117
        with pytest.raises(DataError):
            write.write([rows(1, 1), rows(2, 2)])
    assert numbers(db) == []


def test_a_reader_may_query_the_writing_connection_between_frames(db, drive):
    driver = drive(table(N))

    def reader():
        for _ in range(3):
            assert threading.current_thread() is threading.main_thread()
            yield pl.DataFrame({"n": range(driver.conn.execute("SELECT 20000").fetchone()[0])})

    assert driver.load(reader()) == db.count("raw.t") == 60_000


def test_an_interrupt_ends_a_copy_that_is_waiting_for_a_lock(db, drive):
    driver = drive(table(ID, on_rerun="append"), options="-c lock_timeout=20s")
    waiting = "SELECT count(*) FROM pg_stat_activity WHERE pid = %s AND wait_event_type = 'Lock'"
    pid = driver.conn.info.backend_pid

    def interrupted():
        yield pl.DataFrame({"id": range(20_000)})
        while not db.value(waiting, [pid]):
            time.sleep(0.01)
        raise KeyboardInterrupt

    with db.connect(autocommit=False) as other:
        other.execute("INSERT INTO raw.t VALUES (1)")
        with pytest.raises(KeyboardInterrupt), driver.unit() as write:
            try:
                write.write(interrupted())
            finally:
                last_word = driver.conn.pgconn.error_message
    assert b"user request" in last_word
    assert db.count("raw.t") == 1


def test_replacing_by_time_needs_an_interval(db, drive):
    driver = drive(daily())
    driver.load(rows(1, 1), day(1))
    with pytest.raises(PlanError, match="no interval"):
        driver.load(rows(1, 2))
    assert numbers(db) == [1]


def test_an_append_replaces_only_on_a_rerun(db, drive):
    driver = drive(daily(write_mode="APPEND"))
    driver.load(rows(1, 1), day(1))
    driver.load(rows(2, 2), day(2))
    driver.load(rows(1, 3), day(1), rerun=True)
    drive(daily(write_mode="APPEND", on_rerun="append")).load(rows(9, 4), day(1), rerun=True)
    assert numbers(db) == [2, 3, 4]


@staged_or_not
@pytest.mark.parametrize("stray", [at(2), at(1) - timedelta(microseconds=1), None])
def test_a_row_outside_the_interval_is_refused(db, drive, staging, stray):
    driver = drive(daily(staging=staging))
    refusal = r"raw\.t: column 'at', row 2: .*(outside the interval 2024-01-01|no interval)"
    for first in (at(1), at(1).isoformat()):
        with pytest.raises(DataError, match=refusal):
            driver.load([{"at": first}, {"at": stray}], day(1))
    literal = f"'{stray}'" if stray else "NULL"
    with pytest.raises(DataError, match=refusal):
        driver.query(f"SELECT * FROM (VALUES ('{at(1)}'), ({literal})) AS v (at)", day(1))
    with pytest.raises(DataError, match="lacks the column 'at'"):
        driver.load({"n": 1}, day(1))
    assert numbers(db) == []


def test_a_date_column_is_in_the_models_zone(db, drive):
    zone = ZoneInfo("America/New_York")
    model = table(
        column("on", "DATE", partition_on=True), N, zone=zone, write_mode="RECREATE_PARTITION"
    )
    driver = drive(model, options="-c TimeZone=UTC")
    for number, n in ((8, 1), (9, 2), (8, 3)):
        interval = TZInterval(*(datetime(2013, 2, number + i, tzinfo=zone) for i in (0, 1)))
        driver.load({"on": date(2013, 2, number), "n": n}, interval)
    assert db.rows("SELECT * FROM raw.t ORDER BY 1") == [
        (date(2013, 2, 8), 3),
        (date(2013, 2, 9), 2),
    ]


@pytest.mark.parametrize("change", [datetime(2024, 3, 31), datetime(2024, 10, 27)])
def test_naive_times_around_a_clock_change_are_accepted_where_a_rerun_finds_them(db, drive, change):
    naive = column("at", "TIMESTAMP", partition_on=True)
    driver = drive(table(naive, zone=STOCKHOLM, write_mode="RECREATE_PARTITION"))
    starts = [change.replace(tzinfo=UTC) + timedelta(hours=hour) for hour in range(-1, 4)]
    hours = [TZInterval(start, start + timedelta(hours=1)) for start in starts]
    for moment in (change + timedelta(minutes=30 * half) for half in range(2, 9)):
        accepted = []
        for hour in hours:
            try:
                driver.load({"at": moment}, hour)
            except DataError:
                continue
            accepted.append(hour)
        assert len(accepted) == 1
        driver.load(None, accepted[0])
        assert db.count("raw.t") == 0


def test_a_one_shot_table_is_emptied_unless_it_holds_rows_of_others(db, drive):
    driver = drive(table(N))
    driver.load({"n": 1}, known_rows=0)
    with driver.unit(known_rows=1) as write:
        write.write({"n": 2})
        assert numbers(db) == [1]
    db.execute("INSERT INTO raw.t VALUES (3)")
    with pytest.raises(PlanError, match="truncate_table=True"):
        driver.load({"n": 4}, known_rows=1)
    assert numbers(db) == [2, 3]


@staged_or_not
@pytest.mark.parametrize("in_two", [False, True])
def test_the_last_row_of_a_key_wins(db, drive, staging, in_two):
    driver = drive(upsert(ID, V, staging=staging))
    driver.load([{"id": 1, "v": "old"}, {"id": 2, "v": "kept"}])
    frame = pl.DataFrame({"id": [1, 1], "v": ["a", "b"]})
    assert driver.load([frame[:1], frame[1:]] if in_two else frame) == 2
    assert db.rows("SELECT * FROM raw.t ORDER BY id") == [(1, "b"), (2, "kept")]
    assert driver.query("SELECT * FROM (VALUES (2, 'y'), (2, 'x')) AS v (id, v);") == 2
    assert db.rows("SELECT * FROM raw.t ORDER BY id") == [(1, "b"), (2, "x")]


@staged_or_not
def test_a_null_key_is_refused_by_name(db, drive, staging):
    driver = drive(upsert(*(column(name, "INT", unique=True) for name in "ab"), staging=staging))
    with pytest.raises(DataError, match=r"column 'b', row 2: .* key"):
        driver.load([{"a": 1, "b": 1}, {"a": 1, "b": None}])
    with pytest.raises(DataError, match=r"column 'b', row 1: .* key"):
        driver.query("SELECT 1 AS a, NULL AS b")
    with pytest.raises(DataError, match="lacks the column 'b'"):
        driver.load({"a": 1})
    assert db.count("raw.t") == 0


@pytest.mark.parametrize("key", ["primary_key", "unique"])
def test_a_table_of_only_key_columns_upserts(db, drive, key):
    driver = drive(upsert(*(column(name, "INT", **{key: True}) for name in "ab")))
    for _ in range(2):
        driver.load([{"a": 1, "b": 1}, {"a": 1, "b": 2}, {"a": 1, "b": 1}])
    assert db.rows("SELECT * FROM raw.t ORDER BY b") == [(1, 1), (1, 2)]


def test_an_upsert_leaves_the_columns_that_its_result_lacks(db, drive):
    driver = drive(upsert(ID, V, N, column("serial", "SERIAL")))
    driver.load({"id": 1, "v": "a", "n": 1})
    driver.load({"id": 1, "n": 2})
    assert db.rows("SELECT * FROM raw.t") == [(1, "a", 2, 1)]


@pytest.mark.parametrize("checks", [[], [{"not_null": "v"}]])
def test_an_older_row_never_replaces_a_newer(db, drive, checks):
    driver = drive(upsert(ID, V, N, newest_by="n", model={"checks": checks}))
    for given, expected in [
        ([(None, "undated")], "undated"),
        ([(5, "newest"), (4, "older"), (None, "undated")], "newest"),
        ([(4, "older")], "newest"),
        ([(None, "undated")], "newest"),
        ([(5, "first"), (5, "corrected")], "corrected"),
    ]:
        driver.load({"id": 1, "n": n, "v": v} for n, v in given)
        assert db.column("SELECT v FROM raw.t") == [expected]


@pytest.mark.parametrize("calls", [1, 2])
def test_parallel_upserts_of_the_same_keys_do_not_deadlock(db, drive, calls):
    model = upsert(ID, N, newest_by="n", zone=UTC, model={"read": None} if calls > 1 else {})
    drivers = [drive(model) for _ in range(3)]
    together = threading.Barrier(3)

    def work(number):
        keys = pl.DataFrame({"id": range(10_000), "n": number}).sort("id", descending=number == 1)
        together.wait()
        with drivers[number].unit(day(number + 1)) as write:
            for part in keys.iter_slices(10_000 // calls):
                write.write(part)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(work, range(3)))
    assert db.rows("SELECT n, count(*) FROM raw.t GROUP BY n") == [(2, 10_000)]


def test_two_days_are_staged_at_once_and_no_table_is_left(db, drive):
    first, second = (drive(daily(staging=Staging())) for _ in range(2))

    def interrupted():
        yield from (rows(1, 1), rows(1, 2), rows(1, 3))
        second.load([rows(2, 4), rows(2, 5)], day(2))
        yield rows(1, 6)

    first.load(interrupted(), day(1))
    assert (numbers(db), leftovers(db)) == ([1, 2, 3, 4, 5, 6], [])


def test_a_kept_staging_table_holds_the_units_rows(db, drive):
    staging = Staging(schema="dock", table_prefix="in_", keep_after_apply=True)
    suffix = {"schema_suffix": "dev", "schema_suffix_appendix": None}
    drive(daily(staging=staging, **suffix)).load(rows(1, 7), day(1))
    [kept] = db.column("SELECT tablename FROM pg_tables WHERE schemaname = 'dock_dev'")
    assert kept.startswith("in_")
    assert db.column(f"SELECT n FROM dock_dev.{kept} UNION ALL SELECT n FROM raw_dev.t") == [7, 7]


def test_upserting_into_staging_keeps_one_row_of_each_key(db, drive):
    driver = drive(table(ID, V, staging=Staging(write_mode="UPSERT_NO_DELETE")))
    driver.load([pl.DataFrame({"id": 1, "v": v}) for v in "ab"])
    assert db.rows("SELECT * FROM raw.t") == [(1, "b")]


@staged_or_not
def test_a_query_lands_by_column_name(db, drive, staging):
    driver = drive(daily(staging=staging))
    select = "WITH rows AS (SELECT 7 % 4 AS n) SELECT n, '2024-01-01' AS at FROM rows; -- done"
    for _ in range(2):
        assert driver.query(select, day(1)) == 1
    assert db.rows("SELECT * FROM raw.t") == [(at(1), 3)]
    for columns, refusal in [
        ("1.5 AS n", "column 'n', row 1: the value is not a whole number"),
        ("1 AS m", "the column 'm', which the table lacks"),
        ("1 AS n, 2 AS n", "the column 'n' twice"),
    ]:
        with pytest.raises(DataError, match=refusal):
            driver.query(f"SELECT '2024-01-01' AS at, {columns} -- why", day(1))


@staged_or_not
def test_a_broken_constraint_is_a_clear_error(db, drive, staging):
    driver = drive(table(ID, N, staging=staging))
    db.execute("ALTER TABLE raw.t ADD CONSTRAINT positive CHECK (n > 0)")
    with pytest.raises(DataError, match=r"raw\.t: .*\(id\)=\(1\) already exists.* upsert"):
        driver.load([{"id": 1}, {"id": 1}])
    with pytest.raises(DataError, match=r'raw\.t: .*check constraint "positive"'):
        driver.query("SELECT 1 AS id, -1 AS n")
    with pytest.raises(DataError, match=r"raw\.t: column 'id'.* not nullable"):
        driver.load({"n": 1})
