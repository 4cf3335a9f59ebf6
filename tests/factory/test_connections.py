"""An Airflow connection's extras are honoured, or refused by name."""

import json

import pytest
from airflow.sdk import Connection
from psycopg.conninfo import conninfo_to_dict

from airflow_bollhav.errors import ConnectError
from airflow_bollhav.hooks import BollhavHook
from airflow_bollhav.hooks.task_run import masked_traceback
from airflow_bollhav.model import Target
from airflow_bollhav.targets.lake.locations import storage_options

LAKE = Target("t", "raw", database="delta", location="s3://bucket/t", dsn_env_var="given")


@pytest.fixture
def hook_with(monkeypatch):
    def hook_with(extra, **parts):
        text = extra if isinstance(extra, str) else json.dumps(extra)
        connection = Connection(conn_id="given", login="me", extra=text, **parts)
        monkeypatch.setattr(BollhavHook, "get_connection", lambda self, conn_id: connection)
        return BollhavHook()

    return hook_with


def test_postgres_gets_its_own_options_and_not_the_providers(hook_with):
    dsn = hook_with({"sslmode": "require", "keepalives": 0, "cursor": "dictcursor"}).dsn("given")
    assert conninfo_to_dict(dsn) == {"user": "me", "sslmode": "require", "keepalives": "0"}


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"ssl_mode": "require"}, "'given' has the extra 'ssl_mode'.*Did you mean 'sslmode'"),
        ({"role_arn": "arn:aws:iam::1:role/x"}, "'role_arn'"),
        ("{'sslmode': 'require'}", "not a JSON object"),
    ],
)
def test_postgres_refuses_any_other(hook_with, extra, message):
    with pytest.raises(ConnectError, match=message):
        hook_with(extra).dsn("given")


@pytest.mark.parametrize(
    ("extra", "parts", "message"),
    [
        ({"role_arn": "arn:aws:iam::1:role/x"}, {}, "'role_arn'"),
        ({"endpoint_ur": "http://127.0.0.1:1"}, {}, "Did you mean 'endpoint_url'"),
        ({"verify": False}, {}, "'verify'"),
        ({}, {"host": "127.0.0.1"}, "'host'"),
    ],
)
def test_a_lake_refuses_what_it_would_ignore(hook_with, extra, parts, message):
    with pytest.raises(ConnectError, match=message):
        storage_options(LAKE, hook_with(extra, **parts))


def test_a_lake_takes_a_connection_whose_other_fields_are_blank(hook_with):
    options = storage_options(LAKE, hook_with({"region_name": "eu-north-1", "role_arn": ""}))
    assert (options["aws_access_key_id"], options["aws_region"]) == ("me", "eu-north-1")


def test_a_logged_traceback_holds_no_password(monkeypatch):
    monkeypatch.setenv("WAREHOUSE", "postgresql://loader:hunter2-in-a-cause@127.0.0.1/shop")
    error = RuntimeError("the source is down")
    error.__cause__ = ValueError(BollhavHook().dsn("WAREHOUSE"))
    text = masked_traceback(error)
    assert "loader:***@" in text and "the source is down" in text
    assert "hunter2" not in text
