"""How a sandbox tells our hook where to go when a connection is not set.

Only the hook asks, and only after the environment and Airflow have both said no. So this never
hides a connection of the user's, and never answers for one that is not a model's database.
"""

import os

VARIABLE = "BOLLHAV_SANDBOX_DSN"


def sandbox_dsn() -> str | None:
    """The sandbox's warehouse, if this process runs in one."""
    return os.environ.get(VARIABLE)
