-- A model's rows, where an applied one that `auto` would load again reads 'stale'.
-- name: standing
(
    SELECT since, until,
        CASE WHEN status = 'applied' AND tstzrange(since, until) <@ {stale} THEN 'stale' ELSE status END
            AS status
    FROM {table}
)

-- Any load, reset or new row changes this.
-- name: fingerprint
SELECT count(*), count(applied_at), sum(applied_at - 'epoch')::text FROM {table}

-- In a sequential model, all that follows an outstanding or stale row is stale too.
-- name: stale_spans
WITH {upstreams}, own AS (
    SELECT since, until, status, waived, status = 'applied' AND ({changed}) AS changed
    FROM {table} LEFT JOIN {ledger} AS ledger
        ON full_name = {name} AND landed_at = applied_at AND lower(span) = since
        AND upper(span) = until
), behind AS ({behind})
SELECT range_agg(tstzrange(since, until))::text FROM own
WHERE status = 'applied' AND waived IS NOT TRUE AND (changed OR since > (TABLE behind))

-- name: first_outstanding
SELECT min(since) FROM own WHERE status <> 'applied' OR (changed AND NOT waived)

-- Running sums make the sum over any window two look-ups. They are taken modulo a prime, so that
-- they fit a bigint. Applied rows do not overlap, so their ends are in order as their starts are.
-- name: upstream_sums
{sums} AS (
    SELECT array_agg(since) AS starts, array_agg(until) AS ends, array_agg(total) AS totals
    FROM (
        SELECT since, until, sum(
            ((date_part('epoch', coalesce(applied_at, 'epoch')) * 1e6)::bigint % 2147483647)::integer
        ) OVER (ORDER BY since ROWS UNBOUNDED PRECEDING) AS total
        FROM {table} WHERE status = 'applied' AND since IS NOT NULL
        ORDER BY since
    ) AS running
)

-- Whether the loads between `since` and `until` differ from the digest. An upstream that is
-- halfway through a reload has not changed yet. Postgres only works that out if a sum differs.
-- name: digest_differs
CASE WHEN ((digests ->> {upstream})::numeric % 2147483647)::bigint <> (
    coalesce((SELECT totals FROM {sums})[
        width_bucket({until} - interval '1 microsecond', (SELECT starts FROM {sums}))
    ], 0)
    - coalesce((SELECT totals FROM {sums})[width_bucket({since}, (SELECT ends FROM {sums}))], 0)
) % 2147483647
THEN {since} < {until}
    AND tstzrange({since}, {until}) <@ (
        SELECT range_agg(tstzrange(since, until)) FROM {table}
        WHERE status = 'applied' AND since IS NOT NULL
    )
    AND (NOT {exact} OR (since, until) IN (SELECT since, until FROM {table} WHERE status = 'applied'))
END

-- Nothing before the upstream's beginning is needed, unless it is the row's own time.
-- name: clipped
greatest({since}, least((SELECT min(since) FROM {table}), since))
