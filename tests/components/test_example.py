"""The guide's example, against its own API on loopback."""

import json
import re
import subprocess
import sys
from collections import Counter
from datetime import date
from decimal import Decimal

from tests.components.conftest import EXAMPLE

DOCS = EXAMPLE.parents[1]
ACCOUNTS = ("north", "south")
PAGES_A_DAY = 3
DAG_FILE = """
    from airflow_bollhav import build_dags

    globals().update(build_dags("models", "[ads]", schedule=None, max_tasks=2))
"""


def test_the_guide_shows_the_example_as_it_is():
    guide = (DOCS / "components.md").read_text()
    assert f"```python\n{(EXAMPLE / 'models' / 'ads.py').read_text()}```" in guide


def test_the_other_examples_in_the_docs_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for page in (DOCS / "components.md", DOCS / "reference" / "components.md"):
        blocks = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
        assert blocks
        names = {"__name__": __name__}
        for block in blocks:
            exec(block, names)


def test_the_command_line_loads_both_accounts_and_the_sql_model(api, warehouse, monkeypatch):
    shared = {"CLIENT_ID": "demo-client", "CLIENT_SECRET": "demo-secret", "BASE_URL": api.url}
    for name, value in shared.items():
        monkeypatch.setenv(name, value)
    for account in ACCOUNTS:
        monkeypatch.setenv(f"ADS_{account.upper()}_REFRESH_TOKEN", f"first-{account}")
        monkeypatch.setenv(f"ADS_{account.upper()}_TOKEN_URL", f"{api.url}/token")
    command = [sys.executable, "-m", "airflow_bollhav.cli", "run", "--models", EXAMPLE / "models"]
    window = ["--since", "2026-01-01", "--until", "2026-01-03", "--now", "2026-02-01"]
    subprocess.run([*command, *window], check=True)
    assert warehouse.rows("SELECT day, clicks, cost_usd FROM ads.spend ORDER BY 1") == [
        (date(2026, 1, day), 30 * day, Decimal("12.50")) for day in (1, 2)
    ]
    assert sorted(api.refreshes) == list(ACCOUNTS)


def test_two_accounts_backfill_a_month_and_a_clear_refetches_one_day(airflow, api):
    for account in ACCOUNTS:
        extra = {
            "refresh_token": f"first-{account}",
            "token_url": f"{api.url}/token",
            "base_url": api.url,
        }
        connection = {"connection_id": f"ads_{account}", "conn_type": "generic"}
        secrets = {"login": "demo-client", "password": "demo-secret", "extra": json.dumps(extra)}
        airflow.api.request("POST", "connections", connection | secrets)
    files = {f"models/{path.name}": path.read_text() for path in (EXAMPLE / "models").glob("*.py")}
    careless = 'print("the token is", self.connection.access_token())\n        path = '
    files["models/ads.py"] = files["models/ads.py"].replace("path = ", careless)

    def finished(run):
        run = airflow.api.wait(run, timeout=400)
        assert run["state"] == "success", airflow.explain(run)
        return run

    with airflow.deploy(DAG_FILE, files) as deployed:
        [dag_id] = deployed.dag_ids
        airflow.api.unpause(dag_id)
        # Most of the month goes in ranges, to save time. The rest gets one instance a day.
        windows = [("2026-01-01", "2026-01-30"), ("2026-01-30", "2026-02-01")]
        for since, until in windows:
            run = finished(airflow.api.trigger(dag_id, {"since": since, "until": until}))

        days = [date(2026, 1, day) for day in range(1, 32)]
        expected = [(day, 30 * day.day, Decimal("12.50")) for day in days]
        assert (
            airflow.warehouse.rows("SELECT day, clicks, cost_usd FROM ads.spend ORDER BY 1")
            == expected
        )
        assert Counter(api.pages_served) == {
            (a, day): PAGES_A_DAY for a in ACCOUNTS for day in days
        }
        assert api.throttled > 20 and sorted(api.refreshes) == list(ACCOUNTS)

        api.pages_served.clear()
        api.access_tokens.clear()
        task_ids = {each["task_id"] for each in airflow.api.task_instances(run)}
        [task_id] = (each for each in task_ids if re.fullmatch(r"ads__stats__north.*\.run", each))
        assert airflow.api.task_instances(run, task_id)[1]["rendered_map_index"] == "2026-01-31"
        airflow.api.clear(run, [(task_id, 1)])
        finished(run)
        assert api.pages_served == [("north", days[-1])] * PAGES_A_DAY
        assert api.refreshes[2:] == ["north"]
        assert airflow.warehouse.count("ads.stats__north") == 31 * 5

        task_log = airflow.api.log(airflow.api.task_instances(run, task_id)[1])
        assert "the token is ***" in task_log
        serialized = airflow.metadata.column(
            "SELECT data::text FROM serialized_dag WHERE dag_id = %s", [dag_id]
        )
        assert task_id in serialized[-1]
        for secret in ("demo-secret", "first-north", *api.refresh_tokens):
            assert secret not in task_log + "".join(serialized)
