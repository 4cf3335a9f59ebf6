"""Models as SQL files: parsing beside the same models in Python, and building beside dbt."""

import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import psycopg

from benchmarks import parsing
from benchmarks.bench import seconds, warehouse
from tests.support.dbt_env import dbt, write_profile

JOBS = 4
ROUNDS = 3

QUERY = """
SELECT at, a, b, count(*) AS n{n} FROM {{{{ ref("s.m{upstream}") }}}}
WHERE {{{{ in_interval("at") }}}} GROUP BY 1, 2, 3
"""
FIRST_QUERY = "SELECT {{ since }} AS at, 1 AS a, 2 AS b"
IN_SQL = """\
/*---
description: Model {n}.
chunk: "@daily"
time_column: at
begin: 2024-01-01
tags: [g{group}]
checks:
  - not_null: [at, a]
---*/
{query}"""
IN_PYTHON = '''
m = Model(
    Target("m{n}", "s", write_mode="RECREATE_PARTITION", partition_by=["at"]),
    Contract(datetime(2024, 1, 1, tzinfo=UTC)), Batch(), state=State(), tags={{"g{group}"}},
    description="Model {n}.", checks=[{{"not_null": ["at", "a"]}}], upstream=[{source}],
    query="""{query}""",
)
'''
ROOT = "select n as id, n % 7 as kind, n * {n} as amount from generate_series(1, 100) as n"
CHILD = """\
select a.id, a.kind, a.amount + b.amount + {n} as amount
from {{{{ ref('m{first}') }}}} as a join {{{{ ref('m{second}') }}}} as b using (id)
"""
DBT_PROJECT = "name: bench\nprofile: bench\nmodels: {bench: {+materialized: table}}\n"


def measure(parsed: int = 500, built: int = 200) -> list[dict]:
    with tempfile.TemporaryDirectory() as folder:
        return [_parsing(Path(folder), parsed), *_building(Path(folder, "built"), built)]


def _parsing(root: Path, models: int) -> dict:
    size = models // parsing.GROUPS
    files = [root / kind / "dag.py" for kind in ("sql", "py")]
    for file in files:
        (file.parent / "models/s").mkdir(parents=True)
        file.write_text(parsing.OURS)
    for n in range(models):
        upstream = n - n % size + n % size // 2
        query = QUERY.format(n=n, upstream=upstream) if n % size else FIRST_QUERY
        source = f'Source("s.m{upstream}", SourceModel(), "encapsulate")' if n % size else ""
        facts = {"n": n, "group": n // size, "query": query}
        (root / f"sql/models/s/m{n}.sql").write_text(IN_SQL.format(**facts))
        in_python = parsing.HEADER + IN_PYTHON.format(source=source, **facts)
        (root / f"py/models/s/m{n}.py").write_text(in_python)
    tasks = 4 * models - parsing.GROUPS
    rounds = [[parsing.cpu_seconds(file, root, tasks) for file in files] for _ in range(ROUNDS)]
    ours, reference = map(min, zip(*rounds, strict=True))
    name = f"Parse {models} SQL models, against the same in Python"
    return {"name": name, "ours": ours, "reference": reference, "unit": "s", "target": 1.5}


def write_project(root: Path, models: int) -> Path:
    """Ten layers, each of which joins two models of the one before. Gives a leaf's file."""
    (root / "models").mkdir(parents=True)
    (root / "dbt_project.yml").write_text(DBT_PROJECT)
    (root / "_models.yml").write_text("defaults: {schema: ours}")
    width = models // 10
    for n in range(models):
        second = n - n % width - width + (n + 1) % width
        text = CHILD.format(n=n, first=n - width, second=second) if n >= width else ROOT.format(n=n)
        (file := root / f"models/m{n}.sql").write_text(text)
    return file


def _building(root: Path, models: int) -> list[dict]:
    leaf = write_project(root, models)
    command = [sys.executable, "-m", "airflow_bollhav.cli", "run", "--models", root, f"-j{JOBS}"]

    def ours() -> float:
        return seconds(lambda: subprocess.run(command, check=True, stdout=subprocess.DEVNULL))

    def theirs(*flags: str) -> float:
        return seconds(lambda: dbt(root, "run", *flags))

    def from_nothing() -> tuple[float, float]:
        conn.execute("DROP SCHEMA IF EXISTS ours, dbt, z_bollhav CASCADE")
        return ours(), theirs()

    with warehouse() as conn:
        write_profile(root, "bench", f"{conn.info.dsn} password={conn.info.password}", "dbt", JOBS)
        dbt(root, "parse")  # This builds its environment, and fills its cache of parsed files.
        builds = map(median, zip(*(from_nothing() for _ in range(ROUNDS)), strict=True))
        times = {f"Build {models} small models, against dbt run": (*builds, 1 / 3)}
        _check_alike(conn, leaf.stem)
        leaf.write_text(leaf.read_text().replace("as amount", "+ 1 as amount"))
        edited = ours()
        selected = theirs("--select", leaf.stem)
        _check_alike(conn, leaf.stem)
        times["Run after editing one leaf, against dbt run"] = (edited, theirs(), 1 / 3)
        times["The same, against dbt run --select of that leaf"] = (edited, selected, None)
    return [
        {"name": name, "ours": mine, "reference": reference, "unit": "s", "target": target}
        for name, (mine, reference, target) in times.items()
    ]


def _check_alike(conn: psycopg.Connection, table: str) -> None:
    ours, theirs = (
        conn.execute(f"SELECT * FROM {schema}.{table} ORDER BY id").fetchall()
        for schema in ("ours", "dbt")
    )
    assert ours == theirs != []
