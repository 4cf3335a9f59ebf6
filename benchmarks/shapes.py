"""An ordinary run of small SQL models on the scheduler, against bare tasks and against Cosmos."""

import tempfile
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from pathlib import Path
from statistics import median

from benchmarks.bench import DAY
from tests.support.airflow import SharedAirflow, start_airflow
from tests.support.dbt_env import QUIET, write_profile
from tests.support.environments import environment

LAYERS = 4
ROUNDS = {12: 3, 100: 1}
"""By the number of models."""
AGAINST_BARE = {("models", 12): 1.5, ("models", 100): 1.5, ("group", 12): 0.5, ("group", 100): 0.15}
AGAINST_COSMOS = {"models": 1 / 4, "group": 1 / 12}
CHECKOUT = Path(__file__).parents[1]
COSMOS_PINS = CHECKOUT / "tests/support/cosmos_env.txt"

HEADER = '/*---\nchunk: "@daily"\ntime_column: at\nbegin: 2024-01-01\n---*/\n'
ROOT = "select {since} as at, n as id, n * {n} as amount from generate_series(1, 10) as n"
CHILD = "select at, id, amount + {n} as amount from {{{{ ref('m{parent}') }}}} where {today}"
OURS = """
from airflow_bollhav import TagGroup, build_dags

group = TagGroup("[all]", "{name}", schedule=None, tasks="{shape}")
globals().update(build_dags("models", group, dag_id_prefix=""))
"""
BARE = """
from airflow.sdk import DAG, BaseOperator

class Bare(BaseOperator):
    def execute(self, context):
        pass

with DAG("{name}") as dag:
    tasks = [Bare(task_id=f"m{{n}}") for n in range({models})]
    for parent, child in zip(tasks, tasks[{width}:]):
        parent >> child
"""
COSMOS = """
# An Airflow DAG, with Cosmos's defaults.
from pathlib import Path
from cosmos import DbtDag, ExecutionConfig, ProfileConfig, ProjectConfig

project = Path(__file__).with_name("dbt")
dag = DbtDag(
    dag_id="{name}",
    project_config=ProjectConfig(project, install_dbt_deps=False),
    profile_config=ProfileConfig("bench", "only", project / "profiles.yml"),
    execution_config=ExecutionConfig(dbt_executable_path="{dbt}"),
)
"""
DBT_PROJECT = "name: bench\nprofile: bench\nmodels: {bench: {+materialized: table}}\n"


def measure(rounds: dict[int, int] = ROUNDS, rival: Sequence[int] = (12, 100)) -> Iterator[dict]:
    """Each figure is a DAG run's own duration. Ours loads one new day into loaded tables.

    `rival` has the sizes to run Cosmos at.
    """
    with tempfile.TemporaryDirectory() as folder, start_airflow(Path(folder)) as airflow:
        times = {models: _ours_and_bare(airflow, models, rounds[models]) for models in rounds}
    for (shape, models), target in AGAINST_BARE.items():
        if models in times:
            ours, bare = times[models][shape], times[models]["bare"]
            yield _row(shape, models, "a bare task for each", ours, bare, target)
    if rival:
        for models, theirs in _cosmos(rival).items():
            for shape, target in AGAINST_COSMOS.items():
                yield _row(shape, models, "Cosmos", times[models][shape], theirs, target)


def _row(shape: str, models: int, other: str, ours: float, theirs: float, target: float) -> dict:
    name = f'{models} small SQL models with `tasks="{shape}"`, against {other}'
    return {"name": name, "ours": ours, "reference": theirs, "unit": "s", "target": target}


def queries(models: int, since: str, today: str) -> dict[str, str]:
    """Each model reads one of the layer before."""
    width = models // LAYERS
    return {
        f"m{n}.sql": (CHILD if n >= width else ROOT).format(
            n=n, parent=n - width, since=since, today=today
        )
        for n in range(models)
    }


def _ours_and_bare(airflow: SharedAirflow, models: int, rounds: int) -> dict[str, float]:
    """One DAG makes the tables and moves to the other shape, so both load the same ones."""
    schema, days = f"bench{models}", iter(range(1, 1000))
    sql = queries(models, "{{ since }}", '{{ in_interval("at") }}')
    files = {f"models/{schema}/{name}": HEADER + text for name, text in sql.items()}
    bare = BARE.format(name=f"bare{models}", models=models, width=models // LAYERS)
    times: dict[str, list[float]] = {"group": [], "models": [], "bare": []}

    def load_a_day(dag_id: str) -> float:
        taken = _run(airflow, dag_id, run_after=(DAY + timedelta(day := next(days))).isoformat())
        assert airflow.warehouse.count(f"{schema}.m{models - 1}") == 10 * day
        return taken

    with (
        airflow.deploy(OURS.format(name=f"group{models}", shape="group"), files),
        airflow.deploy(OURS.format(name=f"models{models}", shape="models"), files),
        airflow.deploy(bare),
    ):
        load_a_day(f"group{models}")
        for _ in range(rounds):
            times["bare"].append(_run(airflow, f"bare{models}"))
            for shape in ("models", "group"):
                times[shape].append(load_a_day(f"{shape}{models}"))
    return {name: median(taken) for name, taken in times.items()}


def _cosmos(sizes: Sequence[int]) -> dict[int, float]:
    """One run of each size, as they are slow. The first one also warms the workers up."""
    programs, times = environment("cosmos", COSMOS_PINS), {}
    env = QUIET | {"AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false", "SCARF_NO_ANALYTICS": "true"}
    env["PYTHONPATH"] = str(CHECKOUT)  # For the sandbox's hostname_callable alone.
    preload = "import dbt.cli.main, dbt.adapters.postgres"  # As our own scheduler preloads us.
    with (
        tempfile.TemporaryDirectory() as folder,
        start_airflow(
            Path(folder), env=env, python=programs / "python", preload=preload
        ) as airflow,
    ):
        for models in [LAYERS, *sizes]:
            name, project = f"cosmos{models}", Path(folder, f"draft{models}")
            (project / "models").mkdir(parents=True)
            (project / "dbt_project.yml").write_text(DBT_PROJECT)
            write_profile(project, "bench", airflow.warehouse.dsn, name)
            airflow.warehouse.execute(f"CREATE SCHEMA {name}")  # Or dbt's tasks race to make it.
            day = "timestamptz '2024-01-01'"
            for file, text in queries(models, day, f"at = {day}").items():
                (project / "models" / file).write_text(text)
            with airflow.deploy(COSMOS.format(name=name, dbt=programs / "dbt"), {"dbt": project}):
                times[models] = _run(airflow, name)
            assert airflow.warehouse.count(f"{name}.m{models - 1}") == 10
    return {models: times[models] for models in sizes}


def _run(airflow: SharedAirflow, dag_id: str, **fields: str) -> float:
    airflow.api.unpause(dag_id)
    run = airflow.api.wait(airflow.api.trigger(dag_id, **fields), timeout=1800)
    assert run["state"] == "success", airflow.explain(run)
    started, ended = (datetime.fromisoformat(run[key]) for key in ("start_date", "end_date"))
    return (ended - started).total_seconds()
