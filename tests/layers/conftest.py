import pytest

from tests.layers.projects import Project


@pytest.fixture
def project(tmp_path, monkeypatch):
    for name in ("BOLLHAV_SPARK_PROFILE", "BOLT_SPARK_PROFILE", "SPARK_REMOTE"):
        monkeypatch.delenv(name, raising=False)
    return Project(tmp_path / "project")
