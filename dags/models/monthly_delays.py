"""A monthly model over a daily one. Reload a day, and its month is redone too."""

from airflow_bollhav.model import (
    Model,
    Source,
    SourceModel,
    State,
    Target,
    UpstreamContract,
    WriteMode,
)

from .nyc import MONTHLY, YEAR_2013

monthly_delays = Model(
    description="Each month's totals, and its worst day.",
    target=Target(
        "monthly_delays", "marts", partition_by=["month"], write_mode=WriteMode.RECREATE_PARTITION
    ),
    contract=YEAR_2013,
    batching=MONTHLY,
    state=State(),
    tags={"marts"},
    upstream=[
        Source("marts.daily_delays", type=SourceModel(), contract=UpstreamContract.ENCAPSULATE),
    ],
    query="""
        SELECT {{ since }}::date AS month,
               sum(flights)::int AS flights,
               sum(cancelled)::int AS cancelled,
               (array_agg(day ORDER BY mean_delay DESC))[1] AS worst_day,
               max(mean_delay) AS worst_mean_delay
        FROM {{ ref("marts.daily_delays") }}
        WHERE day >= {{ since }} AND day < {{ until }}
    """,
)
