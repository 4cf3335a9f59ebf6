-- name: longest_row
SELECT coalesce(max(extract(epoch FROM until) - extract(epoch FROM since)), 0) FROM {table}

-- name: mark_live
UPDATE {models} SET details = details || '{{"live": true}}' WHERE full_name = {name}

-- All that a gate needs is a union of these, and so from one snapshot. Times are microseconds.
-- name: upstream_head
SELECT 'head' AS part, (SELECT since FROM {table} ORDER BY since LIMIT 1) AS since, NULL::timestamptz AS until,
    extract(epoch FROM clock_timestamp()) * 1000000 AS stamp, NULL::text[] AS facts

-- name: upstream_applied
SELECT 'applied', since, until, extract(epoch FROM coalesce(applied_at, 'epoch')) * 1000000, NULL
FROM {table} WHERE status = 'applied' AND {applied}

-- name: upstream_earlier
SELECT 'earlier', lower(span), upper(span), NULL, NULL FROM unnest((
    SELECT range_agg(tstzrange(since, until)) FROM {table} WHERE status = 'applied' AND {earlier}
)) AS span

-- name: upstream_expired
SELECT 'expired', lower(span), upper(span), NULL, NULL
FROM {tables} AS tables, unnest(expired) AS span WHERE full_name = {name}

-- name: upstream_summed
SELECT 'summed', NULL, NULL, sum(stamp), ARRAY[min(stamp), max(stamp)]::text[] FROM (
    SELECT (extract(epoch FROM coalesce(applied_at, 'epoch')) * 1000000)::bigint AS stamp
    FROM {table} WHERE status = 'applied' AND {summed} LIMIT {summed_limit}
) AS loads HAVING count(*) > 0

-- name: upstream_any_open
(SELECT 'any_open', NULL, NULL, NULL, NULL FROM {table}
WHERE status IN ('pending', 'running', 'blocked', 'error') AND {open} LIMIT 1)

-- name: upstream_open
SELECT 'open', since, until, NULL, ARRAY[status, outlook, coalesce(cause, CASE status WHEN 'error' THEN (
    SELECT error_type || ': ' || coalesce(error_message, '') FROM {schema}.errors
    WHERE errors.full_name = {name} AND errors.since IS NOT DISTINCT FROM state.since
    ORDER BY id DESC LIMIT 1
) END)]
FROM (
    SELECT * FROM {table} WHERE status IN ('pending', 'running', 'blocked', 'error') AND {open}
    ORDER BY status <> 'error', status <> 'blocked', since LIMIT {open_limit}
) AS state
LEFT JOIN {setbacks} AS setbacks ON full_name = {name} AND span = tstzrange(since, until)
    AND plan_id = run_id AND status <> 'running'
