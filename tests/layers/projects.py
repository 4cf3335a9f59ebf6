"""A layered project in a test's own folder."""

import json
import textwrap
from datetime import UTC, datetime

from airflow_bollhav.layers.config import load_config
from airflow_bollhav.layers.destinations import job_table
from airflow_bollhav.layers.running import run_job

POLARS, PANDAS = "ETLBaseParquetPolars", "ETLBaseParquetPandas"
PASS_ON = 'return input_tables["raw"]'
JUNE = datetime(2026, 6, 15, tzinfo=UTC)

_FOLDERS = {"flatfile": "etl/_flatfile", "bronze": "etl/0_bronze", "silver": "etl/1_silver"}


class Project:
    def __init__(self, root):
        self.root = root
        self.path = root / "configs" / "etl_config.yaml"
        self.settings = {}
        self._sections = {}

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(
            content if isinstance(content, bytes) else textwrap.dedent(content).encode()
        )
        return path

    def job(self, table, body=PASS_ON, *, reads=None, base=POLARS, **keys):
        """Declare or replace the job of `table`, whose `process_data` has this body."""
        layer, name = table.split("_", 1)
        code = textwrap.indent(textwrap.dedent(body), "    ")
        # Python would take a cached module of the same size and second for the new one.
        module = f"{name}_{len(list(self.root.rglob('*.py')))}"
        self.write(
            f"{self._folder(layer)}/{module}.py",
            f"import polars as pl\n\ndef process_data(self, input_tables):\n{code}\n",
        )
        inputs = reads if isinstance(reads, dict) and "path" not in reads else {"raw": reads}
        self._sections.setdefault(layer, {})[name] = {
            "module": module,
            "class_name": base,
            "input_tables": inputs if reads else {},
            "output_table_name": name,
            **keys,
        }
        return self.save()

    def save(self):
        config = {
            "configs": self.settings,
            "layers": {layer: self._folder(layer) for layer in self._sections},
            **{layer: list(jobs.values()) for layer, jobs in self._sections.items()},
        }
        self.write("configs/etl_config.yaml", json.dumps(config, indent=1))
        return self

    def run(self, *tables, now=JUNE):
        """Run these jobs, or all, with no state."""
        config = load_config(self.path)
        return [run_job(config, config.jobs[each], now=now) for each in tables or config.jobs]

    def table(self, name):
        config = load_config(self.path)
        return job_table(config, config.jobs[name]).to_polars().collect()

    def rows(self, name, *columns):
        return sorted(self.table(name).select(columns or "*").rows())

    def _folder(self, layer):
        return _FOLDERS.get(layer, f"etl/9_{layer}")
