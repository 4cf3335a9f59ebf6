"""An empty database of a test's own."""

import secrets
from contextlib import contextmanager

import psycopg
from psycopg.conninfo import make_conninfo


class Warehouse:
    def __init__(self, dsn):
        self.dsn = dsn

    def connect(self, **settings):
        return psycopg.connect(self.dsn, **{"autocommit": True} | settings)

    def execute(self, statement, parameters=None):
        with self.connect() as conn:
            conn.execute(statement, parameters)

    def rows(self, query, parameters=None):
        with self.connect(options="-c TimeZone=UTC") as conn:
            return conn.execute(query, parameters).fetchall()

    def column(self, query, parameters=None):
        return [row[0] for row in self.rows(query, parameters)]

    def value(self, query, parameters=None):
        return self.rows(query, parameters)[0][0]

    def count(self, table):
        return self.value(f"SELECT count(*) FROM {table}")


@contextmanager
def new_database(server_dsn, options=""):
    name = f"test_{secrets.token_hex(6)}"
    server = Warehouse(server_dsn)
    server.execute(f"CREATE DATABASE {name} {options}")
    try:
        yield Warehouse(make_conninfo(server_dsn, dbname=name))
    finally:
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
