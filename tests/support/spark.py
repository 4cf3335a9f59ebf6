"""One local Spark session for all tests, since a JVM takes many seconds to start."""

import atexit
import os
import sys
import tempfile
from functools import cache

import pytest


@cache
def _scratch():
    return tempfile.TemporaryDirectory(prefix="spark-")


def local_session():
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    from pyspark.sql import SparkSession

    session = (
        SparkSession.builder.master("local[1]")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        .config("spark.sql.shuffle.partitions", "1")
        .config("spark.sql.warehouse.dir", _scratch().name)
        .getOrCreate()
    )
    atexit.register(session.stop)
    return session


@pytest.fixture(scope="session")
def spark():
    """Import this into a test module. Every module gets the same session."""
    return local_session()
