"""All that a run leaves in the database, less the clock's values and the ledger."""

from psycopg import sql

RELATIONS = """
SELECT pg_class.oid, nspname, relname
FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE relkind IN ('r', 'v') AND nspname !~ '^(pg_|information_schema)' AND relname !~ '^ledger'
"""
SHAPE = """
SELECT ARRAY(
    SELECT concat_ws(' ', attname, format_type(atttypid, atttypmod), attnotnull) FROM pg_attribute
    WHERE attrelid = %(oid)s AND attnum > 0 ORDER BY attnum
), ARRAY(SELECT pg_get_indexdef(indexrelid) FROM pg_index WHERE indrelid = %(oid)s ORDER BY 1)
"""
ROWS = """
SELECT to_jsonb(row) - '{{id, run_id, applied_at, last_seen, created_at, traceback}}'::text[]
FROM {} AS row ORDER BY to_jsonb(row) -> 'since', 1
"""


def snapshot(conn, old_reasons):
    shapes, rows = {}, {}
    for oid, schema, table in conn.execute(RELATIONS).fetchall():
        name, query = f"{schema}.{table}", sql.SQL(ROWS).format(sql.Identifier(schema, table))
        shapes[name] = conn.execute(SHAPE, {"oid": oid}).fetchone()
        rows[name] = [row for (row,) in conn.execute(query)]
        for row in rows[name]:
            if row.get("status", "blocked") != "blocked" and not old_reasons:
                row["blocked_reason"] = None  # bollhav leaves an old reason in place.
    return {"shapes": shapes, "rows": rows}


def empty(conn):
    ours = "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema|public)'"
    for (schema,) in conn.execute(ours).fetchall():
        conn.execute(sql.SQL("DROP SCHEMA {} CASCADE").format(sql.Identifier(schema)))
