"""What the fork server loads once, so that no worker has to."""

from importlib import import_module

import pyarrow as pa

from airflow_bollhav.core.request import Request
from tests.guarantee.shop import Shop
from tests.guarantee.trials import CASES

for module in ("pytest", "jinja2", "airflow_bollhav.targets.postgres"):
    import_module(module)
# Each of these builds or imports something on first use.
pa.array([1])
USED = Request(), Shop().models, [case.model(0) for case in CASES]
