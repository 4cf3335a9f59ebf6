-- name: version_records
SELECT full_name, first_name, own, current, on_change, reads, landed, baseline, superseded
FROM {schema}.ledger_versions WHERE {wanted}

-- name: save_version
INSERT INTO {schema}.ledger_versions (full_name, first_name, own, current, on_change, reads, landed, baseline)
VALUES ({name}, {first_name}, {own}, {current}, {on_change}, {reads}::text[], {baseline}, {baseline})
ON CONFLICT (full_name) DO UPDATE SET
    own = excluded.own, current = excluded.current, on_change = excluded.on_change, reads = excluded.reads,
    superseded = CASE ledger_versions.own WHEN excluded.own THEN ledger_versions.superseded ELSE '{{}}' END

-- name: has_landed
SELECT FROM {ledger} WHERE full_name = {name}
UNION ALL SELECT FROM {table} WHERE status = 'applied' LIMIT 1

-- name: note_landing
UPDATE {schema}.ledger_versions SET landed = {fingerprint} WHERE full_name = {name}

-- As two ranges, so that the index finds nothing at once where all is current.
-- name: outdated_receipts
SELECT count, lower(span), upper(span) FROM (
    SELECT count(*), range_agg(span) AS spans FROM {ledger} JOIN {table}
        ON span = tstzrange(since, until) AND landed_at = applied_at
    WHERE full_name = {name} AND (fingerprint < {wanted} OR fingerprint > {wanted})
        AND status = 'applied'
        AND NOT EXISTS (SELECT FROM {tables} AS tables WHERE tables.full_name = {name} AND tstzrange(since, until) <@ expired)
) AS found, unnest(spans) AS span

-- The code has changed since the last setup, so loads with no fingerprint are outdated too.
-- name: outdated_rows
SELECT count, lower(span), upper(span) FROM (
    SELECT count(*), range_agg(tstzrange(since, until)) AS spans FROM {table} LEFT JOIN {ledger}
        ON full_name = {name} AND span = tstzrange(since, until) AND landed_at = applied_at
    WHERE status = 'applied' AND fingerprint IS DISTINCT FROM {wanted} AND waived IS NOT TRUE
        AND NOT EXISTS (SELECT FROM {tables} AS tables WHERE tables.full_name = {name} AND tstzrange(since, until) <@ expired)
) AS found, unnest(spans) AS span

-- name: differing_models
SELECT name FROM unnest({names}::text[], {wanted}::text[]) AS given (name, wanted)
WHERE EXISTS (SELECT FROM {ledger} WHERE full_name = name AND fingerprint < wanted)
    OR EXISTS (SELECT FROM {ledger} WHERE full_name = name AND fingerprint > wanted)

-- name: stamp_unstamped
UPDATE {ledger} SET fingerprint = {former} FROM {table}
WHERE full_name = {name} AND fingerprint IS NULL AND NOT waived
    AND span = tstzrange(since, until) AND landed_at = applied_at;
INSERT INTO {ledger} (id, full_name, span, plan_id, attempt, as_of, landed_at, fingerprint)
SELECT gen_random_uuid(), {name}, tstzrange(since, until), run_id, 0, applied_at, applied_at, {former}
FROM {table} WHERE status = 'applied' AND applied_at IS NOT NULL AND NOT EXISTS (
    SELECT FROM {ledger}
    WHERE full_name = {name} AND span = tstzrange(since, until) AND landed_at = applied_at
)

-- name: accept
UPDATE {ledger} SET fingerprint = {wanted} FROM {table}
WHERE full_name = {name} AND fingerprint <> {wanted} AND span && {span}
    AND span = tstzrange(since, until) AND landed_at = applied_at
