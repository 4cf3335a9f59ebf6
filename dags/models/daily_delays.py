"""A SQL model that appends. Each day waits for that day of two models in another DAG."""

from airflow_bollhav.model import (
    Model,
    Source,
    SourceModel,
    State,
    Target,
    UpstreamContract,
    WriteMode,
)

from .nyc import DAILY, YEAR_2013

daily_delays = Model(
    description="Each day's cancellations and delays, beside its weather.",
    target=Target("daily_delays", "marts", partition_by=["day"], write_mode=WriteMode.APPEND),
    contract=YEAR_2013,
    batching=DAILY,
    state=State(),
    tags={"marts"},
    upstream=[
        Source("raw.flights", type=SourceModel(), contract=UpstreamContract.ENCAPSULATE),
        Source("raw.weather", type=SourceModel(), contract=UpstreamContract.ENCAPSULATE),
    ],
    # A cast to date is in the model's zone, whatever the server's.
    query="""
        SELECT {{ since }}::date AS day,
               count(*) AS flights,
               count(*) - count(dep_time) AS cancelled,
               round(avg(dep_delay), 2) AS mean_delay,
               (SELECT round(avg(temp)::numeric, 1)
                FROM {{ ref("raw.weather") }}
                WHERE time_hour >= {{ since }} AND time_hour < {{ until }}) AS mean_temp
        FROM {{ ref("raw.flights") }}
        WHERE time_hour >= {{ since }} AND time_hour < {{ until }}
    """,
)
