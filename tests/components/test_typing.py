import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
USER_CODE = """
from typing import assert_type

import airflow_bollhav.components as il

@il.schema
class Row:
    n: int

@il.config(name="Limits")
class Limits(il.Config):
    size: int = 1

@il.connection
class Api(il.RefreshTokenOAuthConnection):
    region: str = il.InputField()

@il.destination(key="files")
class Files(il.CSVDestination): ...

@il.source(tags=["a"])
class Shop(il.Source):
    connection: Api

    @il.asset(schema=Row)
    def orders(self, limits: Limits) -> list[Row]:
        assert_type(self.connection.access_token(), str)
        return []

@il.asset
def forecast(context: il.ExecutionContext) -> None: ...

@il.source
def weather(latitude: float = 1.0) -> list[type[il.Asset]]:
    return [forecast]

shop = Shop(connection=Api(), destinations=[Files()])
assert_type(shop(enabled=False), Shop)
assert_type(shop.orders, il.Asset)
assert_type(Shop.orders, type[il.Asset])
assert_type(Limits().size, int)
assert_type(Files(), Files)
assert_type(Row().n, int)
assert_type(forecast(), il.Asset)
assert_type(weather(latitude=2), il.Source)
shop.connection.regoin
"""


def test_mypy_sees_each_decorated_components_real_type(tmp_path):
    (tmp_path / "user.py").write_text(USER_CODE)
    # Only the declarations matter here, so the libraries that do the loading are not read.
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nstrict = true\nfollow_imports = skip\nmypy_path = {ROOT}\n"
        "[mypy-airflow_bollhav,airflow_bollhav.components.*,pydantic,pydantic.main,"
        "pydantic._internal._model_construction,pydantic_settings,pydantic_settings.main]\n"
        "follow_imports = silent\n"
    )
    command = [sys.executable, "-m", "mypy", "user.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    [error] = re.findall("error: (.*)", report)
    assert error.startswith('"Api" has no attribute "regoin"')
