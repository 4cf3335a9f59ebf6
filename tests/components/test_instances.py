import copy

import pytest

import airflow_bollhav.components as il
from tests.components.parts import giving


@il.connection
class Key:
    api_key: str = il.SecretField("unset")


@il.config
class Region:
    code: str = "eu"


@il.source(normalizer=il.Normalizer(), maturity=il.Maturity.BETA, retry=il.RetryPolicy())
class Shop(il.Source):
    account: str = il.InputField("a", discriminator=True)
    tier: str = il.SelectField("free", options=[{"label": "Paid", "value": "paid"}])
    connection: Key
    region: Region | None = None

    @il.asset(maturity=il.Maturity.ALPHA)
    def orders(self):
        return {"account": self.account}

    @il.asset(dataset="{tier}_marts", retry=None, enabled=True)
    def totals(self, orders: il.Upstream):
        return orders.rows


def test_assets_inherit_what_they_leave_unset():
    shop = Shop(default_destination_key="csv_destination")
    assert (shop.dataset, shop.orders.dataset, shop.totals.dataset) == (
        "shop",
        "shop",
        "free_marts",
    )
    assert shop.orders.normalizer is shop.normalizer
    assert shop.orders.default_destination_key == "csv_destination"
    assert (shop.orders.retry, shop.totals.retry) == (il.RetryPolicy(), None)
    assert (shop.orders.maturity, shop.totals.maturity) == ("alpha", "beta")
    assert sorted(il.Maturity) == ["deprecated", "alpha", "beta", "stable"]


def test_a_discriminator_and_placeholders_name_the_tables():
    shop = Shop(account="north", dataset="raw_{account}")
    assert (shop.orders.dataset, shop.orders.table) == ("raw_north", "orders__north")
    assert shop(account="south").orders.dataset == "raw_south"


@pytest.mark.parametrize(
    "values, error, message",
    [
        ({"acount": "x"}, TypeError, "no field or relation 'acount'. Did you mean 'account'"),
        ({"tier": "gold"}, il.ConfigError, "tier='gold' is not valid. Choose from 'paid'"),
        (
            {"connection": Region()},
            il.ConfigError,
            "got an instance of Region. Bind an instance of Key",
        ),
        ({"connection": Key}, il.ConfigError, "got the class Key"),
        ({"connection": [Key(), Key()]}, il.ConfigError, "takes one"),
        ({"connection": None}, il.ConfigError, "is required"),
        ({"dataset": "{acount}"}, il.ConfigError, "Did you mean 'account'"),
        ({"select": ["order"]}, il.ConfigError, "Did you mean 'orders'"),
        ({"assets": {"order": {}}}, il.ConfigError, "Did you mean 'orders'"),
        ({"assets": ["orders"]}, TypeError, "use select="),
        ({"assets": {"orders": {"size": 1}}}, TypeError, "no field or relation 'size'"),
        ({"materialization_strategy": "strict"}, il.ConfigError, "STRICT and has no schema"),
    ],
)
def test_a_bad_argument_is_named(values, error, message):
    with pytest.raises(error, match=message):
        Shop(**values)


def test_assets_keeps_only_those_listed():
    shop = Shop(assets={"orders": {"dataset": "other"}})
    assert [(each.key, each.dataset) for each in shop().assets] == [("orders", "other")]
    assert not hasattr(shop, "totals")


def test_select_keeps_all_and_disables_the_rest():
    shop = Shop(select=["totals"])
    assert [each.enabled for each in shop.assets] == [False, True]
    assert [each.enabled for each in shop(account="b").assets] == [False, True]
    assert [each.enabled for each in shop(select=None).assets] == [True, True]


def test_a_copy_changes_what_is_named_and_keeps_the_rest():
    first, second = il.MemoryDestination(), il.CSVDestination()
    shop = Shop(account="x", tier="paid", region=Region(), destinations=[first])
    changed = shop(account="y", destinations=[second], region=None)
    assert (changed.id, changed.account, changed.tier) == (shop.id, "y", "paid")
    assert (changed.destinations, changed.region) == ([second], None)
    assert (shop.account, shop.destinations, shop.region.code) == ("x", [first], "eu")


def test_a_sources_copy_has_its_own_assets_and_shares_the_rest():
    shop = Shop(destinations=il.MemoryDestination())
    other = shop(account="b")
    assert other.orders is not shop.orders and other.orders.id == shop.orders.id
    assert other.totals.orders is other.orders and other.orders.source is other
    assert other.connection is shop.connection
    assert other.orders.destinations[0] is shop.orders.destinations[0]


def test_a_disabled_source_makes_every_asset_read_only():
    shop = Shop()
    assert [each.enabled for each in shop(enabled=False).assets] == [False, False]
    assert [each.enabled for each in shop(enabled=False)(enabled=True).assets] == [True, True]


@pytest.mark.parametrize(
    "changes, error",
    [({"size": 1}, TypeError), ({"assets": {}}, TypeError), ({"tier": "x"}, il.ConfigError)],
)
def test_a_copy_is_validated(changes, error):
    with pytest.raises(error, match=next(iter(changes))):
        Shop()(**changes)


def test_every_kind_is_copied_by_a_call():
    orders = Shop().orders
    assert (orders(dataset="x").dataset, orders(dataset="x").source) == ("x", orders.source)
    assert Key(api_key="one")().api_key == "one"
    assert Region()(code="us").code == "us"
    assert il.CSVDestination(base_path="a")(base_path="b").base_path == "b"


def test_assigning_to_a_source_reaches_its_assets():
    shop = Shop()
    shop.enabled, shop.destinations = False, [memory := il.MemoryDestination()]
    assert (shop.orders.enabled, shop.orders.destinations, shop().enabled) == (
        False,
        [memory],
        False,
    )


@pytest.mark.parametrize("deep", [False, True])
def test_pydantics_model_copy_reaches_the_assets_too(deep):
    shop = Shop(connection=Key(api_key="one"))
    changed = shop.model_copy(update={"account": "b"}, deep=deep)
    assert (changed.orders.run(), shop.orders.run()) == ([{"account": "b"}], [{"account": "a"}])
    assert (changed.connection is shop.connection) is not deep


def test_a_deep_copy_keeps_its_wiring():
    shop = copy.deepcopy(Shop(connection=Key(api_key="one")))
    assert shop.orders.run() == [{"account": "a"}]
    assert shop.connection.api_key == "one"


def test_a_subclass_inherits_and_replaces_assets():
    class Outlet(Shop):
        @il.asset
        def orders(self):
            return {"outlet": True}

    assert [each.key for each in Outlet().assets] == ["orders", "totals"]
    assert (Outlet().orders.run(), Shop().orders.run()) == ([{"outlet": True}], [{"account": "a"}])


def test_a_parameter_is_the_assets_binding_then_the_sources_then_the_default_then_a_new_one():
    @il.source
    class Places(il.Source):
        @il.asset(relations={"a": il.Relation(Region, default=lambda: Region(code="default"))})
        def codes(self, a, b: Region):
            return {"a": a.code, "b": b.code}

    bound = {"a": Region(code="source"), "b": Region(code="source")}
    own = {"codes": {"a": Region(code="asset")}}
    assert Places().codes.run() == [{"a": "default", "b": "eu"}]
    assert Places(**bound).codes.run() == [{"a": "source", "b": "source"}]
    assert Places(**bound, assets=own).codes.run() == [{"a": "asset", "b": "source"}]
    with pytest.raises(il.ConfigError, match="which its source binds, got an instance of Other"):
        Places(b=il.config(type("Other", (), {}))())


def test_a_relation_may_list_kinds_and_keys():
    relation = il.Relation(["config", "connection"], ["region", "key"], many=True)
    asset = giving([], relations={"helpers": relation})
    assert len(asset(helpers=[Region(), Key()]).helpers) == 2
    with pytest.raises(il.ConfigError, match="with the key 'region' or 'key'"):
        asset(helpers=il.config(type("Other", (), {}))())
    with pytest.raises(il.ConfigError, match="helpers is not bound"):
        il.DAG(asset())


def test_a_sources_destinations_must_suit_a_narrowed_asset():
    @il.source
    def files():
        return [giving([], relations={"destinations": [il.CSVDestination]})]

    with pytest.raises(il.ConfigError, match="got an instance of MemoryDestination"):
        files(destinations=[il.MemoryDestination()])
