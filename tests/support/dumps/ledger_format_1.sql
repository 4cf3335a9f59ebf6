-- A warehouse with a ledger of format 1. Every later release must open it, so never edit it.
CREATE SCHEMA raw;
CREATE SCHEMA z_bollhav;
CREATE TABLE raw.a (
    at timestamp with time zone,
    n bigint
);
CREATE TABLE raw.b (
    at timestamp with time zone,
    n bigint
);
CREATE TABLE z_bollhav.errors (
    id bigint NOT NULL,
    full_name text NOT NULL,
    run_id uuid NOT NULL,
    since timestamp with time zone,
    until timestamp with time zone,
    error_type text NOT NULL,
    error_message text,
    traceback text,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE SEQUENCE z_bollhav.errors_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE z_bollhav.errors_id_seq OWNED BY z_bollhav.errors.id;
CREATE TABLE z_bollhav.ledger (
    id uuid NOT NULL,
    full_name text NOT NULL,
    span tstzrange NOT NULL,
    plan_id uuid NOT NULL,
    attempt integer NOT NULL,
    as_of timestamp with time zone NOT NULL,
    row_count bigint,
    seconds double precision DEFAULT 0 NOT NULL,
    waived boolean DEFAULT false NOT NULL,
    digests jsonb,
    checks jsonb,
    origin jsonb,
    landed_at timestamp with time zone NOT NULL
);
CREATE TABLE z_bollhav.ledger_format (
    version integer NOT NULL
);
CREATE TABLE z_bollhav.ledger_models (
    full_name text NOT NULL,
    details jsonb NOT NULL
);
CREATE TABLE z_bollhav.ledger_plans (
    id uuid NOT NULL,
    run_key text NOT NULL,
    full_name text NOT NULL,
    as_of timestamp with time zone NOT NULL,
    span tstzrange NOT NULL,
    since timestamp with time zone[] NOT NULL,
    until timestamp with time zone[] NOT NULL,
    origin jsonb,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE z_bollhav.ledger_setbacks (
    full_name text NOT NULL,
    span tstzrange NOT NULL,
    plan_id uuid NOT NULL,
    outlook text NOT NULL,
    cause text NOT NULL,
    checks jsonb,
    origin jsonb,
    noted_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE z_bollhav.library (
    full_name text NOT NULL,
    upstream text[] NOT NULL,
    sources jsonb DEFAULT '[]'::jsonb NOT NULL,
    model_type text NOT NULL,
    state_schema text,
    state_table text,
    temporality text DEFAULT 'temporal'::text NOT NULL,
    fixed_intervals boolean DEFAULT true NOT NULL,
    metadata jsonb DEFAULT jsonb_build_object() NOT NULL,
    last_seen timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE z_bollhav.rw_a_f72460d396c61f10 (
    id bigint NOT NULL,
    model_name text NOT NULL,
    run_id uuid NOT NULL,
    since timestamp with time zone,
    until timestamp with time zone,
    status text NOT NULL,
    blocked_reason text,
    applied_at timestamp with time zone,
    temporality text DEFAULT 'temporal'::text NOT NULL
);
CREATE SEQUENCE z_bollhav.rw_a_f72460d396c61f10_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE z_bollhav.rw_a_f72460d396c61f10_id_seq OWNED BY z_bollhav.rw_a_f72460d396c61f10.id;
CREATE TABLE z_bollhav.rw_b_38dfb869d8ccbe6d (
    id bigint NOT NULL,
    model_name text NOT NULL,
    run_id uuid NOT NULL,
    since timestamp with time zone,
    until timestamp with time zone,
    status text NOT NULL,
    blocked_reason text,
    applied_at timestamp with time zone,
    temporality text DEFAULT 'temporal'::text NOT NULL
);
CREATE SEQUENCE z_bollhav.rw_b_38dfb869d8ccbe6d_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE z_bollhav.rw_b_38dfb869d8ccbe6d_id_seq OWNED BY z_bollhav.rw_b_38dfb869d8ccbe6d.id;
ALTER TABLE ONLY z_bollhav.errors ALTER COLUMN id SET DEFAULT nextval('z_bollhav.errors_id_seq'::regclass);
ALTER TABLE ONLY z_bollhav.rw_a_f72460d396c61f10 ALTER COLUMN id SET DEFAULT nextval('z_bollhav.rw_a_f72460d396c61f10_id_seq'::regclass);
ALTER TABLE ONLY z_bollhav.rw_b_38dfb869d8ccbe6d ALTER COLUMN id SET DEFAULT nextval('z_bollhav.rw_b_38dfb869d8ccbe6d_id_seq'::regclass);
COPY raw.a (at, n) FROM stdin;
2024-01-01 00:00:00+00	0
\.
COPY raw.b (at, n) FROM stdin;
2024-01-01 00:00:00+00	0
2024-01-02 00:00:00+00	0
\.
COPY z_bollhav.errors (id, full_name, run_id, since, until, error_type, error_message, traceback, created_at) FROM stdin;
\.
COPY z_bollhav.ledger (id, full_name, span, plan_id, attempt, as_of, row_count, seconds, waived, digests, checks, origin, landed_at) FROM stdin;
cd44d0ec-98dc-4be5-8a6f-4356a5768b79	raw.a	["2024-01-02 00:00:00+00","2024-01-03 00:00:00+00")	654df5bb-268b-40a9-a90e-da62ba258d0f	0	2024-01-03 00:00:00+00	\N	0	t	\N	\N	\N	2026-12-25 15:55:52.310252+00
511471c8-60c4-4f8d-a7d8-d9448e881523	raw.a	["2024-01-01 00:00:00+00","2024-01-02 00:00:00+00")	6ac7114d-6da9-4b03-b2fd-af180c85c15f	0	2024-01-03 00:00:00+00	1	0.5678577039998345	f	\N	\N	\N	2026-12-25 15:55:52.916102+00
4eb54ddb-cbee-4ed9-92ff-a038fbbbeea8	raw.b	["2024-01-01 00:00:00+00","2024-01-02 00:00:00+00")	fddf97f3-5c59-4571-b550-1c38b71f9278	0	2024-01-03 00:00:00+00	1	0.006893048000165436	f	{"raw.a": "1798214152916102"}	\N	\N	2026-12-25 15:55:52.970405+00
e71e924a-416b-46fd-b323-eebdf0a2ed72	raw.b	["2024-01-02 00:00:00+00","2024-01-03 00:00:00+00")	fddf97f3-5c59-4571-b550-1c38b71f9278	0	2024-01-03 00:00:00+00	1	0.004999220999707177	f	{"raw.a": "1798214152310252"}	\N	\N	2026-12-25 15:55:52.976546+00
894e4203-7c4c-4a49-aafb-72a4b2556dfb	raw.a	["2024-01-01 00:00:00+00","2024-01-02 00:00:00+00")	76417684-74a6-45b5-87af-940dbe45c69d	0	2024-01-03 00:00:00+00	1	0.0038958459999776096	f	\N	\N	\N	2026-12-25 15:55:53.015472+00
\.
COPY z_bollhav.ledger_format (version) FROM stdin;
1
\.
COPY z_bollhav.ledger_models (full_name, details) FROM stdin;
raw.b	{"name": "raw.b", "zone": "UTC", "table": "b", "resets": false, "schema": "raw", "columns": {}, "refresh": "@daily", "own_tags": [], "reads_back": {}, "repeatable": true, "sequential": false, "floor_chunk": null}
raw.a	{"name": "raw.a", "zone": "UTC", "table": "a", "resets": false, "schema": "raw", "columns": {}, "refresh": "@daily", "own_tags": [], "reads_back": {}, "repeatable": true, "sequential": false, "floor_chunk": null}
\.
COPY z_bollhav.ledger_plans (id, run_key, full_name, as_of, span, since, until, origin, created_at) FROM stdin;
\.
COPY z_bollhav.ledger_setbacks (full_name, span, plan_id, outlook, cause, checks, origin, noted_at) FROM stdin;
\.
COPY z_bollhav.library (full_name, upstream, sources, model_type, state_schema, state_table, temporality, fixed_intervals, metadata, last_seen) FROM stdin;
raw.b	{raw.a}	[]	TABLE	z_bollhav	rw_b_38dfb869d8ccbe6d	temporal	t	{"tags": ["all", "b", "raw", "raw.b"], "table": "b", "people": null, "schema": "raw", "catalog": null, "columns": [{"name": "at", "type": "TIMESTAMPTZ", "scale": null, "length": null, "unique": false, "nullable": true, "precision": null, "primary_key": false}, {"name": "n", "type": "BIGINT", "scale": null, "length": null, "unique": false, "nullable": true, "precision": null, "primary_key": false}], "enabled": true, "staging": false, "batching": {"size": 20000, "chunk": "@daily", "window": null, "lookback": null, "fixed_intervals": true}, "contract": {"end": null, "begin": "2024-01-01T00:00:00+00:00"}, "upstreams": [{"name": "raw.a", "contract": "encapsulate", "freshness": null, "deactivate_for_dev": false}], "write_mode": "RECREATE_PARTITION", "description": null, "dsn_env_var": null, "primary_key": [], "partitioned_by": "at", "unique_columns": []}	2026-12-25 15:55:52.93995+00
raw.a	{}	[]	TABLE	z_bollhav	rw_a_f72460d396c61f10	temporal	t	{"tags": ["a", "all", "raw", "raw.a"], "table": "a", "people": null, "schema": "raw", "catalog": null, "columns": [{"name": "at", "type": "TIMESTAMPTZ", "scale": null, "length": null, "unique": false, "nullable": true, "precision": null, "primary_key": false}, {"name": "n", "type": "BIGINT", "scale": null, "length": null, "unique": false, "nullable": true, "precision": null, "primary_key": false}], "enabled": true, "staging": false, "batching": {"size": 20000, "chunk": "@daily", "window": null, "lookback": null, "fixed_intervals": true}, "contract": {"end": null, "begin": "2024-01-01T00:00:00+00:00"}, "upstreams": [], "write_mode": "RECREATE_PARTITION", "description": null, "dsn_env_var": null, "primary_key": [], "partitioned_by": "at", "unique_columns": []}	2026-12-25 15:55:52.993634+00
\.
COPY z_bollhav.rw_a_f72460d396c61f10 (id, model_name, run_id, since, until, status, blocked_reason, applied_at, temporality) FROM stdin;
2	raw.a	654df5bb-268b-40a9-a90e-da62ba258d0f	2024-01-02 00:00:00+00	2024-01-03 00:00:00+00	applied	\N	2026-12-25 15:55:52.310252+00	temporal
1	raw.a	76417684-74a6-45b5-87af-940dbe45c69d	2024-01-01 00:00:00+00	2024-01-02 00:00:00+00	applied	\N	2026-12-25 15:55:53.015472+00	temporal
\.
COPY z_bollhav.rw_b_38dfb869d8ccbe6d (id, model_name, run_id, since, until, status, blocked_reason, applied_at, temporality) FROM stdin;
1	raw.b	fddf97f3-5c59-4571-b550-1c38b71f9278	2024-01-01 00:00:00+00	2024-01-02 00:00:00+00	applied	\N	2026-12-25 15:55:52.970405+00	temporal
2	raw.b	fddf97f3-5c59-4571-b550-1c38b71f9278	2024-01-02 00:00:00+00	2024-01-03 00:00:00+00	applied	\N	2026-12-25 15:55:52.976546+00	temporal
\.
SELECT pg_catalog.setval('z_bollhav.errors_id_seq', 1, false);
SELECT pg_catalog.setval('z_bollhav.rw_a_f72460d396c61f10_id_seq', 3, true);
SELECT pg_catalog.setval('z_bollhav.rw_b_38dfb869d8ccbe6d_id_seq', 2, true);
ALTER TABLE ONLY z_bollhav.errors
    ADD CONSTRAINT errors_pkey PRIMARY KEY (id);
ALTER TABLE ONLY z_bollhav.ledger_models
    ADD CONSTRAINT ledger_models_pkey PRIMARY KEY (full_name);
ALTER TABLE ONLY z_bollhav.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (full_name, span, id);
ALTER TABLE ONLY z_bollhav.ledger_plans
    ADD CONSTRAINT ledger_plans_pkey PRIMARY KEY (id);
ALTER TABLE ONLY z_bollhav.ledger_plans
    ADD CONSTRAINT ledger_plans_run_key_full_name_key UNIQUE (run_key, full_name);
ALTER TABLE ONLY z_bollhav.ledger_setbacks
    ADD CONSTRAINT ledger_setbacks_pkey PRIMARY KEY (full_name, span);
ALTER TABLE ONLY z_bollhav.library
    ADD CONSTRAINT library_pkey PRIMARY KEY (full_name);
ALTER TABLE ONLY z_bollhav.rw_a_f72460d396c61f10
    ADD CONSTRAINT rw_a_f72460d396c61f10_pkey PRIMARY KEY (id);
ALTER TABLE ONLY z_bollhav.rw_a_f72460d396c61f10
    ADD CONSTRAINT rw_a_f72460d396c61f10_since_until_key UNIQUE (since, until);
ALTER TABLE ONLY z_bollhav.rw_b_38dfb869d8ccbe6d
    ADD CONSTRAINT rw_b_38dfb869d8ccbe6d_pkey PRIMARY KEY (id);
ALTER TABLE ONLY z_bollhav.rw_b_38dfb869d8ccbe6d
    ADD CONSTRAINT rw_b_38dfb869d8ccbe6d_since_until_key UNIQUE (since, until);
CREATE INDEX a_at_idx ON raw.a USING btree (at);
CREATE INDEX b_at_idx ON raw.b USING btree (at);
CREATE UNIQUE INDEX "38dfb869d8ccbe6d_oneshot_idx" ON z_bollhav.rw_b_38dfb869d8ccbe6d USING btree (((since IS NULL))) WHERE (since IS NULL);
CREATE INDEX "38dfb869d8ccbe6d_status_idx" ON z_bollhav.rw_b_38dfb869d8ccbe6d USING btree (status);
CREATE INDEX errors_created_at_idx ON z_bollhav.errors USING btree (created_at DESC);
CREATE INDEX errors_full_name_idx ON z_bollhav.errors USING btree (full_name);
CREATE UNIQUE INDEX f72460d396c61f10_oneshot_idx ON z_bollhav.rw_a_f72460d396c61f10 USING btree (((since IS NULL))) WHERE (since IS NULL);
CREATE INDEX f72460d396c61f10_status_idx ON z_bollhav.rw_a_f72460d396c61f10 USING btree (status);
CREATE INDEX ledger_length_idx ON z_bollhav.ledger USING btree (full_name, ((upper(span) - lower(span))));
