from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from typing import Any

import requests
from requests.adapters import HTTPAdapter, Retry

import airflow_bollhav.components as il


@il.connection(oauth=il.OAuthConfig("demo", token_url="http://127.0.0.1:8765/token"))
class AdsConnection(il.RefreshTokenOAuthConnection):
    base_url: str = il.InputField("http://127.0.0.1:8765")

    def pages(self, path: str, **query: Any) -> Iterator[list[dict[str, Any]]]:
        url: str | None = self.base_url + path
        with requests.Session() as session:
            # On a 429, this waits as long as Retry-After says.
            session.mount(self.base_url, HTTPAdapter(max_retries=Retry(8, status_forcelist=[429])))
            while url:
                token = self.access_token()
                response = session.get(url, params=query, headers=bearer(token), timeout=30)
                if response.status_code == 401:
                    token = self.access_token(rejected=token)
                    response = session.get(url, params=query, headers=bearer(token), timeout=30)
                response.raise_for_status()
                page = response.json()
                yield page["items"]
                url, query = page["next"], {}


def bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}


@il.schema
class AdStats:
    day: date
    ad_id: int
    metrics_clicks: int
    metrics_cost_usd: Decimal


@il.source(tags=["ads"], normalizer=il.Normalizer(flatten_max_level=1))
class Ads(il.Source):
    account: str = il.InputField(discriminator=True)
    connection: AdsConnection

    @il.asset(schema=AdStats, partitioning=il.TimePartitionConfig(column="day"))
    def stats(self, context: il.ExecutionContext) -> Iterator[list[dict[str, Any]]]:
        """Clicks and cost, for each ad and day."""
        path = f"/accounts/{self.account}/stats"
        yield from self.connection.pages(path, day=context.partition_date)


accounts = [
    Ads(
        account=account,
        connection=AdsConnection(conn_id=f"ads_{account}"),
        destinations=[il.PostgresDestination()],
    )
    for account in ("north", "south")
]
