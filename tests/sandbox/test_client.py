"""The sandbox's Airflow and its client, on plain DAGs."""

from datetime import UTC, datetime

import psutil
import pytest

from airflow_bollhav.errors import ConnectError

DAG_FILE = """
    from datetime import UTC, datetime
    from pathlib import Path

    from airflow.sdk import DAG, Asset, BaseHook, task

    DESCRIPTION = Path(__file__).with_name("description.txt").read_text()

    with DAG("plain", schedule=None, description=DESCRIPTION):

        @task(outlets=[Asset("plain_words")])
        def say(word, dag_run):
            print(word, dag_run.conf["to"], "in", BaseHook.get_connection("warehouse").schema)
            if word == "goodbye":
                raise ValueError("too early")

        say.expand(word=["hello", "goodbye"])

    daily = DAG("plain_daily", schedule="@daily", start_date=datetime(2020, 1, 1, tzinfo=UTC))
"""


@pytest.fixture(scope="module")
def deployed(airflow):
    with airflow.deploy(DAG_FILE, {"description.txt": "first", "not_a.py": "airflow dag ("}) as it:
        yield it


def test_a_run_can_be_triggered_read_and_cleared(airflow, deployed):
    api = airflow.api
    api.unpause("plain")
    run = api.wait(api.trigger("plain", {"to": "Ada"}))
    hello, goodbye = api.task_instances(run, "say")
    assert airflow.states(run) == {("say", 0): "success", ("say", 1): "failed"}
    assert "hello Ada in warehouse" in api.log(hello)
    assert "ValueError: too early" in api.log(goodbye)
    assert len(api.asset_events(source_dag_id="plain")) == 1

    api.clear(run, [("say", 0)])
    api.wait(run)
    assert [each["try_number"] for each in api.task_instances(run)] == [2, 1]


def test_a_backfill_makes_a_run_per_tick(airflow, deployed):
    airflow.api.backfill(
        "plain_daily", datetime(2020, 1, 2, tzinfo=UTC), datetime(2020, 1, 3, tzinfo=UTC)
    )
    days = [run["logical_date"][:10] for run in airflow.api.runs("plain_daily")]
    assert days == ["2020-01-02", "2020-01-03"]


def test_a_changed_file_is_parsed_again(airflow, deployed):
    deployed.write({"description.txt": "second"})
    assert airflow.api.request("GET", "dags/plain")["description"] == "second"
    assert not [each for each in airflow.api.import_errors() if "not_a" in each["filename"]]


def test_a_viewer_may_read_but_not_trigger(airflow, deployed):
    assert "plain" in [dag["dag_id"] for dag in airflow.viewer.dags()]
    with pytest.raises(ConnectError, match="403"):
        airflow.viewer.trigger("plain")


def test_everything_listens_on_loopback_only(airflow):
    # Tasks come and go meanwhile. What cannot be read of one that has ended is None.
    ours = {process.pid for process in psutil.Process().children(recursive=True)}
    ports = [
        connection.laddr
        for process in psutil.process_iter(["name", "cmdline", "net_connections"])
        if process.pid in ours and "airflow" in " ".join(process.info["cmdline"] or ())
        if process.info["name"] != "postgres"  # A fetched one has our name in its path.
        for connection in process.info["net_connections"] or ()
        if connection.status == psutil.CONN_LISTEN
    ]
    assert {f"http://{port.ip}:{port.port}" for port in ports} == {airflow.url}
