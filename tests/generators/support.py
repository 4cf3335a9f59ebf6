import csv
import json
import subprocess
import sys
from collections import Counter
from pathlib import Path
from textwrap import dedent

import nbclient
import nbformat

from airflow_bollhav.generators.inlined import Jobs

AWKWARD = (
    'It\'s """quoted""" <script>alert(1)</script> <b>&amp;</b> {{ 7 * 7 }} $5 or $6 *é*\n'
    "'); DROP TABLE t; -- C:\\new\\"
)
PASS_ON = "def process_data(self, input_tables):\n    return input_tables['rows']\n"


def write(root, files):
    for name, text in files.items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text))


def job(name, *reads, **keys):
    inputs = {"rows" + (str(at) if at else ""): each for at, each in enumerate(reads)}
    usual = {"module": "pass_on", "class_name": "ETLBaseParquetPolars"}
    return usual | {"output_table_name": name, "input_tables": inputs} | keys


def write_project(root, configs=None, **layers):
    """Each layer's jobs are in `etl/`, and may read `numbers.csv`."""
    config = {"configs": configs or {}, "layers": dict.fromkeys(layers, "etl"), **layers}
    files = {"etl/pass_on.py": PASS_ON, "data/numbers.csv": "n,word\n1,one\n2,two\n3,three\n"}
    write(root, files | {"configs/etl_config.yaml": json.dumps(config)})


def rows(root, table):
    return Jobs(root / "configs/etl_config.yaml").read(table).collect()


def python(script, cwd="/"):
    done = subprocess.run([sys.executable, script], cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def execute(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    return nbclient.execute(notebook, cwd=path.parent)


def sample(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def kept_orders(data):
    return [order for order in sample(data / "orders.csv") if order["status"] != "cancelled"]


def expected_revenue(root):
    """The scaffolds' sums by month and category, worked out with no engine."""
    products = {each["product_id"]: each for each in sample(root / "data/products.csv")}
    revenue = Counter()
    for order in kept_orders(root / "data"):
        product, month = products[order["product_id"]], order["ordered_on"][:7].replace("-", "")
        price = int(order["quantity"]) * int(product["price_cents"])
        paid = price * (100 - int(order["discount_percent"])) // 100
        revenue[int(month), product["category"]] += paid
    return dict(revenue)


def revenue(root, table):
    found = rows(root, table).select("year_month", "category", "revenue_cents")
    return {(month, category): cents for month, category, cents in found.rows()}
