"""Names of our own making, none of which Postgres would cut short."""

import secrets
from hashlib import blake2b

from airflow_bollhav.core.declaration import MAX_NAME_BYTES
from airflow_bollhav.core.target import Target

ROW_NUMBER = "_bollhav_row_number"
_STATE_SCHEMA = "z_bollhav"


def ending_in(ending: str, name: str) -> str:
    room = MAX_NAME_BYTES - len(ending.encode())
    return name.encode()[:room].decode(errors="ignore") + ending


def unique_name(prefix: str) -> str:
    return ending_in(secrets.token_hex(8), prefix)


def told_apart(name: str, *owners: str) -> str:
    """`name`, ending in a digest of what it belongs to."""
    return ending_in("_" + blake2b(repr((name, owners)).encode(), digest_size=6).hexdigest(), name)


def staging_schema(target: Target) -> str:
    declared = target.staging.schema if target.staging else None
    return target.suffixed(declared or _STATE_SCHEMA)
