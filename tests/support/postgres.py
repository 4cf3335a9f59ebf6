"""A throwaway server for tests, which connect tens of thousands of times."""

import hashlib
import hmac
from base64 import b64encode
from contextlib import contextmanager

from airflow_bollhav.sandbox.postgres import USER, Postgres
from tests.support.warehouse import Warehouse


@contextmanager
def start_postgres():
    """Its password is random, so hashing it once is enough. That halves the cost of a login."""
    with Postgres() as server:
        salted = hashlib.pbkdf2_hmac("sha256", server.password.encode(), b"salt", 1)
        stored = hashlib.sha256(hmac.digest(salted, b"Client Key", "sha256")).digest()
        keys = b"salt", stored, hmac.digest(salted, b"Server Key", "sha256")
        verifier = "SCRAM-SHA-256$1:{}${}:{}".format(*(b64encode(key).decode() for key in keys))
        Warehouse(server.dsn).execute(f"ALTER ROLE {USER} PASSWORD '{verifier}'")
        yield server
