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
