import pytest

from tests.support.s3 import s3, s3_server  # noqa: F401
from tests.support.spark import spark  # noqa: F401
from tests.targets.lakes.support import FORMATS, Lake


@pytest.fixture(params=FORMATS)
def lake(request, tmp_path):
    """An empty local lake, in each format."""
    return Lake(request.param, tmp_path)


@pytest.fixture
def parquet(tmp_path):
    return Lake("parquet", tmp_path)


@pytest.fixture
def s3_lake(lake, s3):  # noqa: F811
    """An empty lake on S3, in each format."""
    catalog = {"type": "sql", "uri": f"sqlite:///{lake.root}/catalog.db", "warehouse": s3}
    if lake.format == "iceberg":
        from pyiceberg.catalog import load_catalog

        load_catalog("default", **catalog)
    return Lake(lake.format, f"{s3}/lake", extra={"iceberg_catalog": catalog})
