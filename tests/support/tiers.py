"""A pytest plugin that puts each test in its tiers, and sets up what those need."""

import sys

import pytest

from airflow_bollhav._startup import collector_paused, resume_collector
from tests.support.programs import program

# marker: (what it means, the fixtures and the `folders/` that imply it)
TIERS = {
    "database": ("needs Postgres", {"server_dsn"}),
    "lake": ("writes Parquet, Delta or Iceberg", {"lake", "s3_server", "lakes/", "layers/"}),
    "scheduler": ("needs Airflow's scheduler, which takes half a minute to start", {"airflow"}),
    "spark": ("starts a JVM", {"spark"}),
    "browser": ("drives Chromium", {"browser"}),
    "slow": ("takes seconds, or runs a program", {"wheel", "deploy/", "generators/", "sandbox/"}),
}
PROGRAM_OF_TIER = {"spark": "java", "browser": "chromium"}


def pytest_configure(config):
    for name, (meaning, _) in TIERS.items():
        config.addinivalue_line("markers", f"{name}: {meaning}")
    config.addinivalue_line("markers", "unit: is in no other tier")
    if config.getoption("markexpr") == "unit":
        config.pluginmanager.register(NoPrograms())


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Half of collecting would be spent rewriting the same asserts, and walking the new objects."""
    before, sys.dont_write_bytecode = sys.dont_write_bytecode, False
    with collector_paused():
        try:
            return (yield)
        finally:
            sys.dont_write_bytecode = before
            resume_collector()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        signs = {*item.fixturenames, f"{item.path.parent.name}/"}
        for name, (_, implied_by) in TIERS.items():
            if signs & implied_by:
                item.add_marker(name)
        tiers = [name for name in TIERS if item.get_closest_marker(name)]
        if not tiers:
            item.add_marker("unit")
        # Under xdist, one worker starts Airflow and one starts Spark.
        if group := next((name for name in ("scheduler", "spark") if name in tiers), None):
            item.add_marker(pytest.mark.xdist_group(group))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    for tier, name in PROGRAM_OF_TIER.items():
        if item.get_closest_marker(tier):
            program(name)


class NoPrograms:
    """No fixture tells that a test will start a server or a second Python, so catch it doing so."""

    def __init__(self):
        self._in_test = False
        sys.addaudithook(self._hear)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self):
        self._in_test = True
        try:
            return (yield)
        finally:
            self._in_test = False

    def _hear(self, event, arguments):
        if event != "subprocess.Popen" or not self._in_test:
            return
        # Libraries ask these about the machine as they load.
        if not str(arguments[0]).endswith(("uname", "ldconfig")):
            pytest.skip("It runs another program, so it is no unit test.")
