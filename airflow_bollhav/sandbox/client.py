"""The part of Airflow's REST API that driving a sandbox needs. Answers are Airflow's own JSON."""

import time
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx
from psycopg.conninfo import conninfo_to_dict

from airflow_bollhav.errors import ConnectError

Json = dict[str, Any]
T = TypeVar("T")
FINISHED = ("success", "failed")


def wait_for(probe: Callable[[], T | None], what: str, timeout: float = 180) -> T:
    """The first truthy answer of `probe`, which is asked twice a second."""
    deadline = time.monotonic() + timeout
    while not (found := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {timeout:g} seconds for {what}.")
        time.sleep(0.5)
    return found


def is_healthy(url: str) -> bool:
    try:
        answer = httpx.get(f"{url}/api/v2/monitor/health", trust_env=False)
    except httpx.TransportError:
        return False
    parts = ("metadatabase", "scheduler", "triggerer", "dag_processor")
    return answer.is_success and all(answer.json()[part]["status"] == "healthy" for part in parts)


class Client:
    """A logged-in user. A `run` is what `trigger` or `runs` returned.

    `http` is the httpx client underneath, for any other path on the server.
    """

    def __init__(self, url: str, user: str, password: str) -> None:
        self.http = httpx.Client(base_url=url, timeout=120, trust_env=False)
        answer = self.http.post("/auth/token", json={"username": user, "password": password})
        self.token: str = answer.raise_for_status().json()["access_token"]
        self.http.headers["Authorization"] = f"Bearer {self.token}"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.http.close()

    def request(self, method: str, path: str, json: object = None, **params: Any) -> Any:
        """Call `/api/v2/PATH`, and raise with Airflow's explanation if it refuses."""
        answer = self.http.request(method, f"/api/v2/{path}", json=json, params=params)
        if answer.is_error:
            raise ConnectError(f"{method} {path} answered {answer.status_code}: {answer.text}")
        return answer.json() if answer.content else None

    def collect(self, path: str, key: str, **params: Any) -> list[Json]:
        """Every page of a listing."""
        found: list[Json] = []
        while True:
            page = self.request("GET", path, limit=100, offset=len(found), **params)
            found += page[key]
            if not page[key] or len(found) >= page["total_entries"]:
                return found

    def connect(self, conn_id: str, dsn: str) -> None:
        """Add a Postgres connection, or replace it."""
        parts = conninfo_to_dict(dsn)
        connection = {
            "connection_id": conn_id,
            "conn_type": "postgres",
            "host": parts["host"],
            "port": int(parts.get("port") or 5432),
            "login": parts.get("user"),
            "password": parts.get("password"),
            "schema": parts["dbname"],
        }
        self.http.delete(f"/api/v2/connections/{conn_id}")
        self.request("POST", "connections", connection)

    def dags(self) -> list[Json]:
        return self.collect("dags", "dags")

    def import_errors(self) -> list[Json]:
        return self.collect("importErrors", "import_errors")

    def unpause(self, dag_id: str) -> None:
        self.request("PATCH", f"dags/{dag_id}", {"is_paused": False})

    def pause(self, dag_id: str) -> None:
        self.request("PATCH", f"dags/{dag_id}", {"is_paused": True})

    def trigger(self, dag_id: str, conf: Mapping[str, Any] | None = None, **fields: Any) -> Json:
        """Queue a run. `fields` are the API's own, such as `run_after` or `dag_run_id`."""
        body = {"logical_date": None, "conf": conf or {}} | fields
        run: Json = self.request("POST", f"dags/{dag_id}/dagRuns", body)
        return run

    def backfill(self, dag_id: str, first: datetime, last: datetime, **fields: Any) -> Json:
        """Start one of Airflow's backfills. `fields`: `reprocess_behavior`, `dag_run_conf`, ..."""
        body = {"dag_id": dag_id, "from_date": first.isoformat(), "to_date": last.isoformat()}
        backfill: Json = self.request("POST", "backfills", body | fields)
        return backfill

    def runs(self, dag_id: str = "~", **filters: Any) -> list[Json]:
        """Oldest first; of every DAG by default. `filters`: `run_type`, `state`, ..."""
        return self.collect(f"dags/{dag_id}/dagRuns", "dag_runs", order_by="id", **filters)

    def refresh(self, run: Json) -> Json:
        current: Json = self.request("GET", _path(run))
        return current

    def wait(self, run: Json, timeout: float = 180) -> Json:
        """The run once it has succeeded or failed."""

        def finished() -> Json | None:
            current = self.refresh(run)
            return current if current["state"] in FINISHED else None

        return wait_for(finished, f"{_path(run)} to finish", timeout)

    def task_instances(self, run: Json, task_id: str | None = None) -> list[Json]:
        """By task id and map index. A mapped one's label is its `rendered_map_index`."""
        found = self.collect(f"{_path(run)}/taskInstances", "task_instances", order_by="id")
        chosen = (instance for instance in found if task_id in (None, instance["task_id"]))
        return sorted(chosen, key=lambda instance: (instance["task_id"], instance["map_index"]))

    def clear(
        self, run: Json, tasks: Sequence[str | tuple[str, int]] | None = None, **fields: Any
    ) -> None:
        """Clear task ids, `(task id, map index)` pairs, or by default the whole run.

        `fields` are the API's own, such as `include_downstream` or `only_failed`.
        """
        body = {"dry_run": False, "only_failed": False} | fields
        if tasks is None:
            self.request("POST", f"{_path(run)}/clear", body)
        else:
            body |= {"dag_run_id": run["dag_run_id"], "task_ids": tasks}
            self.request("POST", f"dags/{run['dag_id']}/clearTaskInstances", body)

    def log(self, instance: Json, try_number: int | None = None) -> str:
        """What a task instance logged in its last try, or in this one, with its exceptions."""
        attempt = try_number or instance["try_number"]
        path = f"{_path(instance)}/taskInstances/{instance['task_id']}/logs/{attempt}"
        answer = self.request("GET", path, map_index=instance["map_index"], full_content=True)
        lines = []
        for entry in answer["content"]:
            lines.append(entry["event"])
            raised = entry.get("error_detail") or ()
            lines += [f"{error['exc_type']}: {error['exc_value']}" for error in raised]
        return "\n".join(lines)

    def asset_events(self, **filters: Any) -> list[Json]:
        """Oldest first. `filters`: `source_dag_id`, `source_run_id`, `name_pattern`, ..."""
        return self.collect("assets/events", "asset_events", order_by="timestamp", **filters)

    def queued_asset_events(self, dag_id: str) -> list[Json]:
        """Updates that will start a run of this DAG, and have not yet."""
        answer = self.http.get(f"/api/v2/dags/{dag_id}/assets/queuedEvents")
        return (
            [] if answer.status_code == 404 else answer.raise_for_status().json()["queued_events"]
        )


def _path(run: Json) -> str:
    return f"dags/{run['dag_id']}/dagRuns/{quote(run['dag_run_id'], safe='')}"
