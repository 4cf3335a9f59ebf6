"""What all changes to tables and views share."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import blake2b

import psycopg

from airflow_bollhav.core.model import Model
from airflow_bollhav.core.references import quoted, quoted_target
from airflow_bollhav.errors import SchemaError
from airflow_bollhav.state.connection import SqlConnection

LOCK_TIMEOUT = "30s"
_GRANTS = """
SELECT format('GRANT %s %s ON %s TO %s %s', privilege_type, '(' || quote_ident(attname) || ')',
              oid::regclass, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
              CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END), attname
FROM pg_class,
     LATERAL (SELECT NULL::name, relacl UNION ALL
              SELECT attname, attacl FROM pg_attribute WHERE attrelid = oid AND NOT attisdropped
             ) AS lists (attname, acl),
     aclexplode(acl)
WHERE oid = {relation}::regclass AND grantee <> relowner
"""


def lock_key(*parts: str) -> int:
    return int.from_bytes(blake2b(repr(parts).encode(), digest_size=8).digest(), signed=True)


@contextmanager
def changing(model: Model, database: SqlConnection) -> Iterator[None]:
    """Give up on a lock in good time, since every reader queues behind a waiting ALTER."""
    name = quoted_target(model.target)
    database.table_changes += 1
    before = database.ask("SHOW lock_timeout")
    database.later(f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT}'")
    try:
        yield
        database.flush()
        database.later(f"SET LOCAL lock_timeout = {database.literal(before()[0][0])}")
    except psycopg.errors.LockNotAvailable:
        raise SchemaError(
            f"{model.name}: {name} needs a change, but another session kept it locked for "
            f"{LOCK_TIMEOUT}. Run again when that session's query or transaction has ended."
        ) from None
    except psycopg.errors.DeadlockDetected:
        raise SchemaError(
            f"{model.name}: {name} needs a change, and so did a load beside this one. Run again."
        ) from None
    except (psycopg.errors.DependentObjectsStillExist, psycopg.NotSupportedError) as error:
        raise SchemaError(
            f"{model.name}: {name} needs a change that Postgres refuses: "
            f"{error.diag.message_primary} ({error.diag.message_detail}). Drop what depends on "
            "it, run again, and create that anew."
        ) from None
    except psycopg.errors.InvalidTableDefinition as error:  # Such as retyping a partition key.
        raise SchemaError(
            f"{model.name}: {name} needs a change that Postgres refuses: "
            f"{error.diag.message_primary}. Change the model back, or give it a new name."
        ) from None
    except psycopg.IntegrityError as error:  # Its detail would show values.
        raise SchemaError(
            f"{model.name}: the rows in {name} do not fit the model: "
            f"{error.diag.message_primary}. Repair those rows, or relax the model."
        ) from None
    except psycopg.errors.InsufficientPrivilege as error:
        raise SchemaError(
            f"{model.name}: {name} cannot be set up: {error.diag.message_primary}. Grant that "
            "to the connection's role, or have an administrator make the change."
        ) from None


def ensure_schema(model: Model, database: SqlConnection, schema: str) -> None:
    """CREATE SCHEMA IF NOT EXISTS would fail in a race, and without a database-wide privilege."""
    if database.read(f"SELECT FROM pg_namespace WHERE nspname = {database.literal(schema)}"):
        return
    body = (
        f"BEGIN CREATE SCHEMA {quoted(schema)}; "
        "EXCEPTION WHEN duplicate_schema OR unique_violation THEN NULL; END"
    )
    with changing(model, database):
        database.execute(f"DO {database.literal(body)}")


def grants_on(database: SqlConnection, relation: str) -> list[tuple[str, str | None]]:
    """The statements that grant again what is granted now, each with its column if it has one."""
    found = database.fetch(_GRANTS.format(relation=database.literal(relation)))
    return [(statement, column) for statement, column in found]
