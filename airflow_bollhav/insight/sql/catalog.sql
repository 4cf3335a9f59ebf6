-- name: read_only
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
SET LOCAL TIME ZONE 'UTC';
SET LOCAL jit = off;
SET LOCAL work_mem = '32MB'

-- name: registered
SELECT full_name, model_type, temporality, fixed_intervals, upstream, sources, metadata,
    coalesce(details, '{{}}'), state_schema, state_table
FROM {schema}.library LEFT JOIN {models} AS ours USING (full_name)
ORDER BY full_name

-- name: tables
SELECT nspname, relname FROM pg_class JOIN pg_namespace ON relnamespace = pg_namespace.oid
WHERE relkind = 'r' AND nspname = ANY ({schemas}::name[])

-- name: live_columns
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute
JOIN pg_class ON attrelid = pg_class.oid JOIN pg_namespace ON relnamespace = pg_namespace.oid
WHERE nspname = {of} AND relname = {named} AND attnum > 0 AND NOT attisdropped
ORDER BY attnum
