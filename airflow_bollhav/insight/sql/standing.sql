-- A model's rows, where an applied one that `auto` would load again reads 'stale'.
-- name: standing
(
    SELECT since, until,
        CASE WHEN status = 'applied' AND tstzrange(since, until) <@ {stale} THEN 'stale' ELSE status END
            AS status
    FROM {table}
)
