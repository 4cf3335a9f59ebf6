from airflow_bollhav.model import (
    Batch,
    Model,
    Source,
    SourceModel,
    State,
    Target,
    UpstreamContract,
    WriteMode,
)

spend = Model(
    target=Target(
        name="spend", schema="ads", write_mode=WriteMode.RECREATE_PARTITION, partition_by=["day"]
    ),
    batching=Batch(),
    state=State(),
    tags={"ads"},
    upstream=[
        Source(name, type=SourceModel(), contract=UpstreamContract.ENCAPSULATE)
        for name in ("ads.stats__north", "ads.stats__south")
    ],
    query="""
        SELECT day, sum(metrics_clicks) AS clicks, sum(metrics_cost_usd) AS cost_usd
        FROM (TABLE {{ ref("ads.stats__north") }}
              UNION ALL TABLE {{ ref("ads.stats__south") }}) AS stats
        WHERE day >= {{ since }} AND day < {{ until }}
        GROUP BY day
    """,
)
