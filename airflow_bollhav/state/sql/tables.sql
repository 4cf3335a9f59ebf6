-- name: find_table
SELECT identity, time_column FROM {tables} AS tables WHERE full_name = {name}

-- name: record_table
INSERT INTO {tables} VALUES ({name}, {identity}, {time_column})
ON CONFLICT (full_name) DO UPDATE SET identity = excluded.identity, time_column = excluded.time_column

-- name: models_like
SELECT full_name, coalesce(details ->> 'name', full_name), state_table, identity,
    metadata ->> 'dsn_env_var'
FROM {schema}.library
FULL JOIN {tables} AS tables USING (full_name)
LEFT JOIN {models} AS ours USING (full_name)
WHERE full_name <> {name} AND (
    identity = {identity}
    OR (details ->> 'schema', details ->> 'table') = ({table_schema}, {table_name})
    OR starts_with(reverse('.' || full_name), reverse('.' || {table_schema} || '.' || {table_name}))
)
ORDER BY last_seen DESC

-- name: move_receipts
UPDATE {ledger} SET full_name = {name} WHERE full_name = {old}

-- name: move_records
UPDATE {setbacks} SET full_name = {name} WHERE full_name = {old};
UPDATE {tables} SET full_name = {name} WHERE full_name = {old};
UPDATE {models} SET full_name = {name} WHERE full_name = {old};
UPDATE {schema}.ledger_versions SET full_name = {name} WHERE full_name = {old};
UPDATE {schema}.ledger_versions SET reads = array_replace(reads, {old}, {name}) WHERE {old} = ANY (reads);
UPDATE {schema}.ledger_plans SET full_name = {name} WHERE full_name = {old};
-- A digest's key is the path to an upstream, as in 'raw.view > raw.table'.
UPDATE {ledger} SET digests = (
    SELECT jsonb_object_agg(
        array_to_string(array_replace(string_to_array(key, ' > '), {old_declared}, {declared}), ' > '), value
    ) FROM jsonb_each(digests)
)
WHERE strpos(digests::text, btrim(to_jsonb({old_declared}::text)::text, '"')) > 0

-- name: move_rows
INSERT INTO {table} (model_name, run_id, since, until, status, blocked_reason, applied_at, temporality)
SELECT {name}, run_id, since, until, status, blocked_reason, applied_at, temporality FROM {old_table};
UPDATE {schema}.errors SET full_name = {name} WHERE full_name = {old};
UPDATE {schema}.library SET full_name = {name}, state_table = {state_table} WHERE full_name = {old}

-- name: unregister
DELETE FROM {schema}.library WHERE full_name = {old};
DROP TABLE {old_table}

-- name: forget_model
DELETE FROM {ledger} WHERE full_name = {name};
DELETE FROM {setbacks} WHERE full_name = {name};
DELETE FROM {tables} WHERE full_name = {name};
DELETE FROM {models} WHERE full_name = {name};
DELETE FROM {schema}.ledger_versions WHERE full_name = {name};
DELETE FROM {schema}.ledger_plans WHERE full_name = {name}

-- name: forget_registration
DELETE FROM {schema}.errors WHERE full_name = {name};
DELETE FROM {schema}.library WHERE full_name = {name}
