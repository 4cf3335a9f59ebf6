-- The first three are bollhav's tables. Both products use them, so they must stay as they are.

-- name: create_library
CREATE TABLE {schema}.library (
    full_name text PRIMARY KEY,
    upstream text[] NOT NULL,
    sources jsonb NOT NULL DEFAULT '[]',
    model_type text NOT NULL,
    state_schema text,
    state_table text,
    temporality text NOT NULL DEFAULT 'temporal',
    fixed_intervals boolean NOT NULL DEFAULT true,
    metadata jsonb NOT NULL DEFAULT jsonb_build_object(),
    last_seen timestamptz NOT NULL DEFAULT now()
)

-- name: create_errors
CREATE TABLE {schema}.errors (
    id bigserial PRIMARY KEY,
    full_name text NOT NULL,
    run_id uuid NOT NULL,
    since timestamptz,
    until timestamptz,
    error_type text NOT NULL,
    error_message text,
    traceback text,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX errors_full_name_idx ON {schema}.errors (full_name);
CREATE INDEX errors_created_at_idx ON {schema}.errors (created_at DESC)

-- name: create_state_table
CREATE TABLE {table} (
    id bigserial PRIMARY KEY,
    model_name text NOT NULL,
    run_id uuid NOT NULL,
    since timestamptz,
    until timestamptz,
    status text NOT NULL,
    blocked_reason text,
    applied_at timestamptz,
    temporality text NOT NULL DEFAULT 'temporal',
    UNIQUE (since, until)
);
CREATE UNIQUE INDEX {oneshot_index} ON {table} ((since IS NULL)) WHERE since IS NULL;
CREATE INDEX {status_index} ON {table} (status)

-- Ours. Each format is a step from the one before, and is never edited once released.
-- A span with no bounds is a one-shot unit.

-- name: format_1
CREATE TABLE {schema}.ledger_format (version integer NOT NULL);
INSERT INTO {schema}.ledger_format VALUES (1);
CREATE TABLE {schema}.ledger (
    id uuid NOT NULL,
    full_name text NOT NULL,
    span tstzrange NOT NULL,
    plan_id uuid NOT NULL,
    attempt integer NOT NULL,
    as_of timestamptz NOT NULL,
    row_count bigint,
    seconds double precision NOT NULL DEFAULT 0,
    waived boolean NOT NULL DEFAULT false,
    digests jsonb,
    checks jsonb,
    origin jsonb,
    landed_at timestamptz NOT NULL,
    PRIMARY KEY (full_name, span, id)
);
CREATE INDEX ledger_length_idx ON {schema}.ledger (full_name, (upper(span) - lower(span)));
CREATE TABLE {schema}.ledger_setbacks (
    full_name text NOT NULL,
    span tstzrange NOT NULL,
    plan_id uuid NOT NULL,
    outlook text NOT NULL,
    cause text NOT NULL,
    checks jsonb,
    origin jsonb,
    noted_at timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (full_name, span)
);
CREATE TABLE {schema}.ledger_plans (
    id uuid PRIMARY KEY,
    run_key text NOT NULL,
    full_name text NOT NULL,
    as_of timestamptz NOT NULL,
    span tstzrange NOT NULL,
    since timestamptz[] NOT NULL,
    until timestamptz[] NOT NULL,
    origin jsonb,
    created_at timestamptz NOT NULL DEFAULT now(),
    UNIQUE (run_key, full_name)
);
CREATE TABLE {schema}.ledger_models (
    full_name text PRIMARY KEY,
    details jsonb NOT NULL
)

-- name: format_2
ALTER TABLE {schema}.ledger_format ADD COLUMN upgraded_at timestamptz NOT NULL DEFAULT now(),
    ADD COLUMN database_id uuid PRIMARY KEY DEFAULT gen_random_uuid();
CREATE TABLE {schema}.ledger_annotations (
    name text PRIMARY KEY,
    relation regclass NOT NULL,
    grants jsonb NOT NULL,
    comments jsonb NOT NULL
);
CREATE TABLE {schema}.ledger_tables (
    full_name text PRIMARY KEY,
    identity jsonb,
    time_column text,
    unpruned bigint NOT NULL DEFAULT 0,
    pruned_until timestamptz,
    cutoff timestamptz,
    dropped tstzmultirange NOT NULL DEFAULT '{{}}',
    undeleted tstzmultirange NOT NULL DEFAULT '{{}}',
    sealed tstzmultirange NOT NULL DEFAULT '{{}}',
    expired tstzmultirange NOT NULL DEFAULT '{{}}'
);
CREATE INDEX ledger_plans_age_idx ON {schema}.ledger_plans (full_name, created_at);
ALTER TABLE {schema}.ledger ADD COLUMN fingerprint text;
CREATE INDEX ledger_fingerprint_idx ON {schema}.ledger (full_name, fingerprint) WHERE fingerprint IS NOT NULL;
CREATE TABLE {schema}.ledger_versions (
    full_name text PRIMARY KEY,
    first_name text NOT NULL,
    own text NOT NULL,
    current text NOT NULL,
    on_change text NOT NULL,
    reads text[] NOT NULL,
    landed text,
    baseline text,
    superseded text[] NOT NULL DEFAULT '{{}}'
);
CREATE TABLE {schema}.ledger_exchanges (
    id uuid PRIMARY KEY,
    exchange jsonb NOT NULL
)

-- name: format
SELECT tableoid, * FROM {schema}.ledger_format

-- name: existing_tables
SELECT relname FROM pg_namespace
LEFT JOIN pg_class ON relnamespace = pg_namespace.oid AND relname = ANY ({names}::name[])
WHERE nspname = {schema_name}

-- Stand-ins, so that a database that only bollhav has used can be read without a write.

-- name: no_ledger
(SELECT NULL::text AS full_name, NULL::tstzrange AS span, NULL::timestamptz AS as_of,
    NULL::timestamptz AS landed_at, NULL::boolean AS waived, NULL::jsonb AS digests WHERE false)

-- name: no_setbacks
(SELECT NULL::text AS full_name, NULL::tstzrange AS span, NULL::uuid AS plan_id,
    NULL::text AS outlook, NULL::text AS cause WHERE false)

-- name: no_models
(SELECT NULL::text AS full_name, NULL::jsonb AS details WHERE false)

-- name: no_tables
(SELECT NULL::text AS full_name, NULL::jsonb AS identity, NULL::text AS time_column,
    NULL::tstzmultirange AS expired WHERE false)
