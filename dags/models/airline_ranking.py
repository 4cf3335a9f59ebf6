"""A view, which is created once the whole year has landed."""

from airflow_bollhav.model import (
    Materialization,
    Model,
    Source,
    SourceModel,
    State,
    Target,
    Temporality,
    UpstreamContract,
)

airline_ranking = Model(
    description="Airlines, most punctual first.",
    target=Target("airline_ranking", "marts"),
    materialization=Materialization.VIEW,
    temporality=Temporality.TIMELESS,
    state=State(),
    tags={"marts"},
    upstream=[
        Source("raw.flights", type=SourceModel(), contract=UpstreamContract.WHOLE),
        Source("raw.airlines", type=SourceModel(), contract=UpstreamContract.WHOLE),
    ],
    query="""
        SELECT name AS airline, count(*) AS flights, round(avg(arr_delay), 2) AS mean_arrival_delay
        FROM {{ ref("raw.flights") }} JOIN {{ ref("raw.airlines") }} USING (carrier)
        GROUP BY name
        ORDER BY mean_arrival_delay
    """,
)
