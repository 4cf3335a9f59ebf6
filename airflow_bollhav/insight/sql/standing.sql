-- A model's rows, where an applied one that `auto` would load again reads 'stale'.

-- name: with_digests
(
    WITH {upstreams}
    SELECT since, until,
        CASE WHEN status = 'applied' AND NOT waived AND ({changed}) THEN 'stale' ELSE status END
            AS status,
        waived
    FROM {table} LEFT JOIN {ledger} AS ledger
        ON full_name = {name} AND landed_at = applied_at AND lower(span) = since
        AND upper(span) = until
)

-- Running sums make the sum over any window two look-ups. They keep only a stamp's last twelve
-- digits, so that they fit a bigint. Rows may overlap, hence one sum by start and one by end.
-- name: upstream_sums
{stamps} AS MATERIALIZED (
    SELECT since, until,
        (date_part('epoch', coalesce(applied_at, 'epoch')) * 1e6)::bigint % 1000000000000 AS stamp
    FROM {table} WHERE status = 'applied' AND since IS NOT NULL
), {by_start} AS (
    SELECT array_agg(since ORDER BY since) AS bounds, array_agg(total ORDER BY since) AS totals
    FROM (SELECT since, (sum(stamp) OVER (ORDER BY since))::bigint AS total FROM {stamps}) AS sums
), {by_end} AS (
    SELECT array_agg(until ORDER BY until) AS bounds, array_agg(total ORDER BY until) AS totals
    FROM (SELECT until, (sum(stamp) OVER (ORDER BY until))::bigint AS total FROM {stamps}) AS sums
)

-- Whether the loads between `since` and `until` differ from the digest. An upstream that is
-- halfway through a reload has not changed yet. Postgres only works that out if a sum differs.
-- name: digest_differs
CASE WHEN right(digests ->> {upstream}, 12)::bigint <> (
    coalesce((SELECT totals FROM {by_start})[
        width_bucket({until} - interval '1 microsecond', (SELECT bounds FROM {by_start}))
    ], 0)
    - coalesce((SELECT totals FROM {by_end})[width_bucket({since}, (SELECT bounds FROM {by_end}))], 0)
) % 1000000000000
THEN {since} < {until}
    AND (SELECT range_agg(tstzrange(since, until)) FROM {stamps}) @> tstzrange({since}, {until})
    AND (NOT {exact} OR (since, until) IN (SELECT since, until FROM {stamps}))
END

-- Nothing before the upstream's beginning is needed, unless it is the row's own time.
-- name: clipped
greatest({since}, least((SELECT min(since) FROM {table}), since))

-- In a sequential model, all that follows an outstanding or stale row is stale.
-- name: in_sequence
(
    SELECT since, until,
        CASE WHEN status = 'applied' AND waived IS NOT TRUE
            AND since > min(since) FILTER (WHERE status <> 'applied') OVER ()
        THEN 'stale' ELSE status END AS status
    FROM {rows} AS own
)

-- name: all_stale
(SELECT since, until, CASE status WHEN 'applied' THEN 'stale' ELSE status END AS status FROM {table})
