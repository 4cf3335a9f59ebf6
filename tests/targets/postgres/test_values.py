import ipaddress
import re
import traceback
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from psycopg.types.multirange import Multirange
from psycopg.types.range import Range

from airflow_bollhav.errors import DataError
from airflow_bollhav.model import Contract, Staging
from airflow_bollhav.postgres import PostgresType
from tests.targets.postgres.driver import column, table

STOCKHOLM = ZoneInfo("Europe/Stockholm")
IN_STOCKHOLM = {"contract": Contract(begin=datetime(2000, 1, 1, tzinfo=STOCKHOLM))}
ID = column("id", "SERIAL")
AN_ID = UUID("12345678-1234-5678-1234-567812345678")
# An address has no binary form here, so its whole row travels as text.
both_formats = pytest.mark.parametrize("address", [None, "10.0.0.1"], ids=["binary", "text"])

SAMPLES = {
    "SMALLINT INT2 SMALLSERIAL SERIAL2": "-32768",
    "INTEGER INT INT4 SERIAL SERIAL4": "2147483647",
    "BIGINT INT8 BIGSERIAL SERIAL8": "9223372036854775807",
    "NUMERIC DECIMAL": "1234567890123456789012345678901234567890.0100",
    "REAL FLOAT4 DOUBLE_PRECISION FLOAT8 FLOAT": "0.1",
    "MONEY": "12.34",
    "TEXT CHARACTER_VARYING VARCHAR CHARACTER CHAR BPCHAR NAME BYTEA": "å",
    "BOOLEAN BOOL": "true",
    "DATE": "2024-02-29",
    "TIME TIME_WITHOUT_TIME_ZONE": "23:59:59.999999",
    "TIMETZ TIME_WITH_TIME_ZONE": "12:00:00+05:30",
    "TIMESTAMP TIMESTAMP_WITHOUT_TIME_ZONE": "2024-01-01 12:00:00.000001",
    "TIMESTAMPTZ TIMESTAMP_WITH_TIME_ZONE": "2024-01-01 12:00:00+05:30",
    "INTERVAL": "1 year 2 days 00:00:03",
    "UUID": str(AN_ID),
    "JSON JSONB": '{"a": [1.10, null, "\\n"]}',
    "JSONPATH": "$.a[*]",
    "XML": "<a>\tb</a>",
    "BIT BIT_VARYING VARBIT": "1",
    "CIDR INET": "10.0.0.0/8",
    "MACADDR MACADDR8": "08:00:2b:01:02:03",
    "POINT": "(1.5,2)",
    "LINE": "{1,2,3}",
    "LSEG BOX PATH POLYGON": "((0,0),(1,1))",
    "CIRCLE": "<(0,0),1>",
    "TSVECTOR TSQUERY": "cat",
    "OID": "4294967295",
    "PG_LSN": "16/B374D848",
    "PG_SNAPSHOT TXID_SNAPSHOT": "10:20:15",
    "INT4RANGE INT8RANGE NUMRANGE": "[1,5)",
    "TSRANGE TSTZRANGE DATERANGE": "[2024-01-01,2024-02-01)",
    "INT4MULTIRANGE INT8MULTIRANGE NUMMULTIRANGE": "{[1,2),[4,5)}",
    "TSMULTIRANGE TSTZMULTIRANGE DATEMULTIRANGE": "{[2024-01-01,2024-02-01)}",
    "TEXT_ARRAY": '{a,NULL,"b c"}',
}


def holding(data_type, **options):
    columns = ID, column("v", data_type, **options), column("address", "INET")
    return table(*columns, model=IN_STOCKHOLM)


def with_address(given, address):
    if isinstance(given, list):
        return [{"v": value, "address": address} for value in given]
    if isinstance(given, pl.Series):
        return pl.DataFrame({"v": given, "address": address})
    if isinstance(given, pd.Series):
        return pd.DataFrame({"v": given, "address": address})
    return pa.table({"v": given, "address": [address] * len(given)})


def stored(db):
    return db.column("SELECT v FROM raw.t ORDER BY id")


@pytest.mark.parametrize("frame", [list, pl.DataFrame, pd.DataFrame, pa.Table.from_pylist])
def test_every_type_takes_its_own_text(db, drive, frame):
    row = {name: text for names, text in SAMPLES.items() for name in names.split()}
    assert row.keys() == PostgresType.__members__.keys()
    driver = drive(table(*(column(name, name) for name in row))).prepare()
    driver.load(frame([row]))
    with db.connect(options="-c TimeZone=UTC") as conn:
        conn.execute("CREATE TEMP TABLE expected (LIKE raw.t)")
        conn.execute(
            f"INSERT INTO expected VALUES ({', '.join(['%s'] * len(row))})", [*row.values()]
        )
        ours, expected = (conn.execute(f"SELECT t::text FROM {t} t") for t in ("raw.t", "expected"))
        assert ours.fetchall() == expected.fetchall()


@both_formats
@pytest.mark.parametrize(
    ("data_type", "given", "expected"),
    [
        ("FLOAT8", pl.Series([5]), [5.0]),
        ("FLOAT8", [2**60, Decimal("0.1"), "1e3", None], [2.0**60, 0.1, 1000.0, None]),
        ("REAL", pl.Series([0.1, 0.5, float("inf")]), [0.1, 0.5, float("inf")]),
        ("TEXT", ["", None, "\\N", "NULL", "\\.", "z"], ["", None, "\\N", "NULL", "\\.", "z"]),
        ("TEXT", [1, "a", 2.5, AN_ID], ["1", "a", "2.5", str(AN_ID)]),
        ("TEXT", pl.Series(["a", None, "a"], dtype=pl.Categorical), ["a", None, "a"]),
        ("TEXT", pl.Series(["b"], dtype=pl.Enum(["a", "b"])), ["b"]),
        ("TEXT", pd.Series(["a", None], dtype="category"), ["a", None]),
        ("TEXT", pa.array(["a", None], pa.string_view()), ["a", None]),
        ("TEXT", [AN_ID], [str(AN_ID)]),
        ("BIGINT", pd.Series([1.0, float("nan")]), [1, None]),
        ("BIGINT", pd.Series([2**63 - 1, pd.NA], dtype="Int64"), [2**63 - 1, None]),
        ("BIGINT", [2**53 + 1, 2.0, "3", Decimal("4.00"), np.int8(5)], [2**53 + 1, 2, 3, 4, 5]),
        ("BOOLEAN", [1, 0, None], [True, False, None]),
        ("NUMERIC", pl.Series([2**64 - 1], dtype=pl.UInt64), [2**64 - 1]),
        ("NUMERIC", pl.Series([2**127 - 1], dtype=pl.Int128), [2**127 - 1]),
        ("NUMERIC", [10**60, 0.1, Decimal("1e-50")], [10**60, Decimal("0.1"), Decimal("1e-50")]),
        ("NUMERIC", pl.Series([0.1], dtype=pl.Float32), [Decimal("0.1")]),
        ("MONEY", [Decimal("1234.5"), 2], ["$1,234.50", "$2.00"]),
        ("TIME", pl.Series([time(1, 2, 3, 4)]), [time(1, 2, 3, 4)]),
        ("TIMESTAMP", pd.Series([pd.NaT, pd.Timestamp(2024, 1, 1)]), [None, datetime(2024, 1, 1)]),
        ("TIMESTAMP", [pd.NaT, np.datetime64("2024-01-01", "ns")], [None, datetime(2024, 1, 1)]),
        ("TIMESTAMP", [datetime(2024, 7, 1, tzinfo=UTC)], [datetime(2024, 7, 1, 2)]),
        ("TIMESTAMPTZ", [datetime(2024, 7, 1, 2)], [datetime(2024, 7, 1, tzinfo=UTC)]),
        ("TIMESTAMPTZ", [datetime(2150, 7, 1, 2)], [datetime(2150, 7, 1, tzinfo=UTC)]),
        (
            "TIMESTAMPTZ",
            [datetime(2024, 10, 27, 2, tzinfo=STOCKHOLM, fold=fold) for fold in (0, 1)],
            [datetime(2024, 10, 27, hour, tzinfo=UTC) for hour in (0, 1)],
        ),
        (
            "TIMESTAMPTZ",
            [datetime(2024, 1, 1, 1), "2024-01-01T00:00Z"],
            [datetime(2024, 1, 1, tzinfo=UTC)] * 2,
        ),
        ("DATE", pd.Series(pd.to_datetime(["2024-01-02"])), [date(2024, 1, 2)]),
        ("DATE", [datetime(2024, 1, 1, 23, tzinfo=UTC)], [date(2024, 1, 2)]),
        ("DATE", ["20240102", " 2024-01-02 00:00"], [date(2024, 1, 2)] * 2),
        ("INTERVAL", pa.array([(0, 1, 1000)], pa.month_day_nano_interval()), [timedelta(1, 0, 1)]),
        ("UUID", pl.Series([AN_ID], dtype=pl.Object), [AN_ID]),
        ("INET", [ipaddress.ip_address("::1")], [ipaddress.ip_address("::1")]),
        ("INT4RANGE", [Range(1, None), Range(empty=True)], [Range(1, None), Range(empty=True)]),
        ("INT4MULTIRANGE", [Multirange([Range(1, 3)])], [Multirange([Range(1, 3)])]),
        ("TEXT_ARRAY", pl.Series([["a", None], [], None]), [["a", None], [], None]),
        ("TEXT_ARRAY", [[1, 'a"\\'], ("NULL",)], [["1", 'a"\\'], ["NULL"]]),
        ("JSONB", pl.Series([{"a": 1, "b": ["x"]}, None]), [{"a": 1, "b": ["x"]}, None]),
        ("JSONB", [{"a": 2**70}, {"b": AN_ID}, [1]], [{"a": 2**70}, {"b": str(AN_ID)}, [1]]),
        ("JSONB", pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())), [{"k": 1}]),
        ("JSON", ['{"a": 1}', {"a": date(2024, 1, 1)}], [{"a": 1}, {"a": "2024-01-01"}]),
    ],
)
def test_a_value_arrives_as_it_is(db, drive, address, data_type, given, expected):
    drive(holding(data_type)).load(with_address(given, address))
    assert stored(db) == expected


@both_formats
@pytest.mark.parametrize(
    ("data_type", "options", "given", "fault"),
    [
        ("BIGINT", {}, pl.Series([1.0, 1.5]), "1.5 is not a whole number"),
        ("BIGINT", {}, pl.Series([1.0, float("nan")]), "not a whole number"),
        ("BIGINT", {}, pl.Series([1.0, 2.0**63]), "out of range"),
        ("BIGINT", {}, ["1", "one"], "'one' is not a number"),
        ("BIGINT", {}, ["1", "0xFFFFFFFFFFFFFFFF"], "is not a number"),
        ("SMALLINT", {}, [1, 2**15], "out of range"),
        ("FLOAT8", {}, [1, 2**53 + 1], "would be rounded"),
        ("FLOAT8", {}, ["1", "1e999"], "would be rounded"),
        ("REAL", {}, [0.1, 0.123456789], "would be rounded"),
        ("REAL", {}, [1, 2**24 + 1], "would be rounded"),
        ("NUMERIC", {"precision": 5, "scale": 2}, [0.1, 0.1 + 0.2], "would be rounded"),
        ("NUMERIC", {"precision": 5, "scale": 2}, [Decimal(1), Decimal(1000)], "out of range"),
        ("NUMERIC", {"precision": 5}, ["1", "1.5"], "would be rounded"),
        ("MONEY", {}, [1, 0.001], "at most 2 decimals"),
        ("TEXT", {}, ["a", "a\0"], "NUL"),
        ("TEXT", {}, ["a", "\ud800"], "not valid Unicode"),
        ("TEXT", {}, ["a", object()], "of type object"),
        ("TEXT_ARRAY", {}, [["a"], ["a\0"]], "NUL"),
        ("TEXT_ARRAY", {}, [None, "a"], "not a list"),
        ("JSONB", {}, pl.Series([{"a": "b"}, {"a": "\0"}]), "NUL"),
        ("JSONB", {}, ["{}", "{"], "invalid input syntax"),
        ("JSONB", {}, [{}, {"a": float("nan")}], "NaN"),
        ("VARCHAR", {"length": 2}, ["åä", "ab "], "too long"),
        ("NAME", {}, ["a", "å" * 32], "too long"),
        ("BOOLEAN", {}, [1, 2], "invalid input syntax"),
        ("UUID", {}, [str(AN_ID), "x"], "invalid input syntax"),
        ("DATE", {}, ["2024-01-02", "01/02/2024"], "ISO 8601"),
        ("DATE", {}, [datetime(2024, 1, 1), datetime(2024, 1, 1, 1)], "time of day"),
        ("DATE", {}, [None, 20240101], "ISO 8601"),
        ("TIME", {}, pa.array([0, 1], pa.time64("ns")), "finer than a microsecond"),
        ("TIME", {}, [time(1), time(1, tzinfo=timezone(timedelta(hours=1)))], "has an offset"),
        ("TIMESTAMP", {}, pd.Series(pd.to_datetime([0, 1])), "finer than a microsecond"),
        ("TIMESTAMP", {}, [pd.Timestamp(0), pd.Timestamp(1)], "decimals of a second"),
        ("TIMESTAMP", {}, pa.array([0, 2**62], pa.timestamp("us")), "out of range"),
        ("TIMESTAMP", {"precision": 0}, [None, datetime(2024, 1, 1, 0, 0, 0, 1)], "decimals"),
        ("TIMESTAMP", {}, [None, datetime(2024, 10, 27, tzinfo=UTC)], "skips or repeats"),
        ("TIMESTAMPTZ", {}, [None, datetime(2024, 3, 31, 2, 30)], "skips or repeats"),
        ("TEXT", {}, pd.Series([None, "2024-01"], dtype="period[M]"), "of type Period"),
        ("INTERVAL", {}, [None, 5], "not a duration"),
        ("TEXT", {"nullable": False}, ["a", None], "not nullable"),
    ],
)
def test_a_value_that_would_change_is_refused(db, drive, address, data_type, options, given, fault):
    with pytest.raises(DataError, match=rf"^raw\.t: column 'v', row 2: .*{re.escape(fault)}"):
        drive(holding(data_type, **options)).load(with_address(given, address))
    assert stored(db) == []


@pytest.mark.parametrize("bad", ["1.5", "\0"])
def test_rows_are_counted_across_frames(drive, bad):
    name = "n" if bad == "1.5" else "v"
    good = pl.DataFrame({"n": "1", "v": ["a"] * 70_000})
    with pytest.raises(DataError, match=f"column '{name}', row 140001:"):
        drive(table(column("n", "INT"), column("v"))).load([good, good, {name: bad}, good])


@pytest.mark.parametrize(
    ("data_type", "secrets", "query"),
    [
        ("INT", ["hunter2"], False),
        ("UUID", ["hunter2"], False),
        ("JSONB", ["hunter2"], False),
        ("TEXT", ["hunter2", "hunter2"], False),
        ("INT", ["hunter2"], True),
    ],
)
def test_a_sensitive_value_is_never_shown(drive, data_type, secrets, query):
    driver = drive(table(column("v", data_type, sensitive=True, unique=True)))
    with pytest.raises(DataError, match=r"raw\.t") as caught:
        if query:
            driver.query(f"SELECT '{secrets[0]}' AS v")
        else:
            driver.load({"v": secret} for secret in secrets)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize("staging", [None, Staging()])
def test_columns_match_by_name(db, drive, staging):
    driver = drive(table(ID, column("n", "BIGINT"), column("note"), staging=staging))
    db.execute("ALTER TABLE raw.t ALTER note SET DEFAULT 'none'")
    driver.load([pl.DataFrame({"n": [7]}), pl.DataFrame({"note": "a", "n": 8, "id": 5})])
    assert db.rows("SELECT * FROM raw.t ORDER BY id") == [(1, 7, "none"), (5, 8, "a")]
    with pytest.raises(DataError, match=r"raw\.t: .*the column 'Note'.*Did you mean 'note'"):
        driver.load({"n": 1, "Note": "a"})


def test_text_survives_a_session_that_is_not_in_utf8(db, drive):
    drive(table(column("å")), client_encoding="LATIN1").load({"å": "ö€"})
    assert db.column("SELECT å FROM raw.t") == ["ö€"]


@pytest.mark.parametrize("name", ['a"b', "100%s", "a;--", "{x}", "Two Words", "select", "it's\\"])
@pytest.mark.parametrize("staging", [None, Staging(keep_after_apply=True)])
def test_any_name_works_as_a_name(db, drive, name, staging):
    key, time_column = column(name, primary_key=True), column(f"{name}2", "DATE", partition_on=True)
    checked = {"checks": [{"not_null": name}]}
    options = {"write_mode": "UPSERT_NO_DELETE", "staging": staging, "model": checked}
    drive(table(key, name=name, schema=name))
    driver = drive(table(key, time_column, name=name, schema=name, newest_by=f"{name}2", **options))
    quoted = '"' + name.replace('"', '""') + '"'
    driver.query(f"""SELECT 'a' AS {quoted}, NULL AS {quoted[:-1]}2" """)
    with driver.unit() as write:
        write.write({name: "b", f"{name}2": None})
        rows = write.written()
        assert rows.fetch(rows.select) == [("b", None)]
    assert db.count(f"{quoted}.{quoted}") == 2
    with pytest.raises(DataError, match=re.escape(f"column {name!r}, row 1")):
        driver.load({name: "\0", f"{name}2": None})
