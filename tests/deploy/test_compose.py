from pathlib import Path
from urllib.parse import urlsplit


def test_only_airflow_and_the_warehouse_are_published_and_on_loopback(services):
    published = {
        name: [port["host_ip"] for port in service["ports"]]
        for name, service in services.items()
        if "ports" in service
    }
    assert published == {"api-server": ["127.0.0.1"], "warehouse": ["127.0.0.1"]}


def test_each_address_names_a_service_and_its_login(services):
    environment = services["worker"]["environment"]
    addresses = {
        url.hostname: url for url in map(urlsplit, environment.values()) if url.hostname is not None
    }
    assert set(addresses) == {"api-server", "broker", "metadata", "warehouse"} <= set(services)
    for name in ("metadata", "warehouse"):
        url, server = addresses[name], services[name]["environment"]
        user = server["POSTGRES_USER"]
        assert (url.username, url.password) == (user, server["POSTGRES_PASSWORD"])
        assert url.path == f"/{server.get('POSTGRES_DB', user)}"


def test_workers_run_the_demo_and_have_nothing_that_only_one_can_hold(services):
    worker = services["worker"]
    mounts = {volume["target"]: volume["source"] for volume in worker["volumes"]}
    assert Path(mounts[worker["environment"]["AIRFLOW__CORE__DAGS_FOLDER"]], "flights.py").exists()
    assert not {"container_name", "hostname", "ports"} & set(worker)
