import traceback
from functools import cached_property

import pytest
from pydantic import PrivateAttr, SecretStr, model_validator

import airflow_bollhav.components as il
from airflow_bollhav.engine.direct import load_directly
from tests.components.parts import Door, models_of


@il.connection
class ShopApi:
    shop_host: str
    api_key: str = il.SecretField()
    port: int = 443
    scopes: list[str] = il.JsonField([])


def in_a_task(function, door, **bound):
    asset = il.asset(function)(destinations=il.MemoryDestination(), **bound)
    load_directly(*models_of(asset), None, connections=door)
    return asset.destinations[0].read(il.IOContext(asset))[0]


def dump(connection: ShopApi):
    return connection.model_dump(include={"shop_host", "api_key", "port"})


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.delenv("PORT", raising=False)
    monkeypatch.setenv("Shop_Host", "from-env")
    monkeypatch.setenv("API_KEY", "key-from-env")
    return monkeypatch


def test_fields_load_from_the_environment_and_arguments_win(environment):
    environment.setenv("SCOPES", '["read"]')
    environment.setenv("ID", "not-ours")
    environment.setenv("RETRY", "3")
    connection = ShopApi(api_key="given")
    assert (connection.shop_host, connection.api_key, connection.scopes) == (
        "from-env",
        "given",
        ["read"],
    )
    assert connection.retry is None and connection.id != "not-ours"


def test_nothing_is_looked_up_until_it_is_used(environment):
    environment.delenv("API_KEY")
    connection = ShopApi()
    with pytest.raises(
        il.ConfigError, match=r"no value for api_key.*connection 'shop_api'.*API_KEY"
    ):
        in_a_task(dump, Door(), connection=connection)
    environment.setenv("API_KEY", "set-later")
    assert connection.api_key == "set-later"


def test_an_argument_is_checked_at_once():
    with pytest.raises(il.ConfigError, match="port='https' is not valid"):
        ShopApi(port="https")


def test_the_airflow_connection_comes_between_arguments_and_the_environment():
    door = Door(
        known={
            "shop_api": {"password": "key-from-airflow", "port": 1, "host": "unused", "login": None}
        }
    )
    assert in_a_task(dump, door, connection=ShopApi(port=2)) == {
        "shop_host": "from-env",
        "api_key": "key-from-airflow",
        "port": 2,
    }


@pytest.mark.filterwarnings("ignore:Field name .schema.")
def test_every_part_of_an_airflow_connection_can_be_a_field():
    @il.connection
    class Server:
        host: str
        username: str
        password: str
        schema: str

    def parts(server: Server):
        return {"all": [server.host, server.username, server.password, server.schema]}

    door = Door(known={"server": {"host": "h", "login": "l", "password": "p", "schema": "s"}})
    assert in_a_task(parts, door) == {"all": ["h", "l", "p", "s"]}
    assert Server(host="h", username="l", password="p", schema="s").schema == "s"


def test_each_account_has_its_own_connection_or_variables(environment):
    environment.setenv("SHOP_SOUTH_API_KEY", "south-key")
    door = Door(known={"shop_north": {"API_KEY": "north-key"}})
    for account in ("north", "south"):
        row = in_a_task(dump, door, connection=ShopApi(conn_id=f"shop_{account}"))
        assert row["api_key"] == f"{account}-key"


def test_an_optional_one_that_is_set_nowhere_is_none(environment):
    def optional(connection: ShopApi | None):
        return {"key": connection and connection.api_key}

    assert in_a_task(optional, Door()) == {"key": "key-from-env"}
    assert in_a_task(optional, Door(), connection=None) == {"key": None}
    environment.delenv("API_KEY")
    assert in_a_task(optional, Door()) == {"key": None}


def test_a_destinations_connection_is_resolved_in_the_task_too():
    seen = []

    @il.destination
    class Remote(il.MemoryDestination):
        connection: ShopApi

        def write_partition(self, context, partition, data):
            seen.append(self.connection.api_key)

    [model] = models_of(il.asset(lambda: None, key="a")(destinations=Remote()))
    load_directly(model, None, connections=Door(known={"shop_api": {"api_key": "remote-key"}}))
    assert seen == ["remote-key"]


def test_a_classes_own_hooks_see_every_field_and_its_client_lasts_until_they_change(environment):
    class Client(ShopApi):
        _url = PrivateAttr()

        @model_validator(mode="after")
        def remember(self):
            self._url = f"https://{self.shop_host}"
            return self

        @cached_property
        def session(self):
            return [self._url]

    def use(connection: Client):
        connection.session.append("used")
        return {"session": connection.session}

    client = Client()
    assert Client()._url == "https://from-env"
    in_a_task(use, Door(), connection=client)
    assert in_a_task(use, Door(), connection=client) == {
        "session": ["https://from-env", "used", "used"]
    }
    environment.setenv("Shop_Host", "moved")
    assert in_a_task(use, Door(), connection=client) == {"session": ["https://moved", "used"]}


def test_secrets_are_masked_in_reprs_and_refusals():
    @il.source
    class Shop(il.Source):
        pin: int = il.SecretField(0)
        wrapped: SecretStr = SecretStr("")

    connection = ShopApi()
    assert connection.api_key == "key-from-env"
    assert "api_key='***'" in repr(connection) and "key-from-env" not in f"{connection}"
    assert "98765" not in repr(Shop(pin=98765, wrapped="98765"))
    with pytest.raises(il.ConfigError, match=r"pin=\*\*\* is not valid") as refused:
        Shop(pin="open sesame")
    assert "sesame" not in str(refused.value)
    with pytest.raises(il.ConfigError, match="or is secret"):
        Shop(dataset="{pin}")
    with pytest.raises(TypeError, match="cannot be a discriminator"):
        il.SecretField(discriminator=True)


def test_secrets_are_masked_in_logs_and_errors(environment, caplog):
    environment.setenv("API_KEY", "hush/hush")

    def leak(context, connection: ShopApi):
        context.logger.warning("using %s", connection.api_key)
        try:
            raise KeyError(connection.api_key)
        except KeyError as error:
            raise OSError(f"401 for /?key={connection.api_key.replace('/', '%2F')}") from error

    with pytest.raises(OSError, match=r"401 for /\?key=\*\*\*") as raised:
        in_a_task(leak, door := Door())
    assert "hush" not in caplog.text + "".join(traceback.format_exception(raised.value))
    assert "using ***" in caplog.text and "hush/hush" in door.hidden


def test_every_field_helper_keeps_its_form_metadata():
    @il.config
    class Form:
        a: str = il.TextField("t", label="A", info="i", section="s")
        b: str = il.CronField("@daily")
        c: str = il.TimezoneField("UTC")
        d: str = il.FetchField("x", provider="connection.accounts")
        e: list[str] = il.SelectField([], options=[{"label": "X", "value": "x"}])

    forms = [Form.model_fields[name].json_schema_extra for name in "abcd"]
    assert [form["widget"] for form in forms] == ["text", "cron", "timezone", "fetch"]
    assert (forms[0]["section"], forms[3]["provider"]) == ("s", "connection.accounts")
    assert Form(e=["x"]).e == ["x"]
    with pytest.raises(il.ConfigError, match="Choose from 'x'"):
        Form(e=["x", "y"])
