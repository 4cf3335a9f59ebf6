import pytest

from tests.interop.products import started
from tests.support.warehouse import new_database


@pytest.fixture(scope="session")
def in_both(server_dsn):
    """Run lists of steps in each product, on a database of its own. Gives bollhav's, then ours."""

    def in_both(cases):
        steps = [step for case in cases.values() for step in case]
        with (
            new_database(server_dsn) as one,
            new_database(server_dsn) as other,
            started("bollhav", one, steps) as theirs,
            started("ours", other, steps) as ours,
        ):
            results = zip(theirs(), ours(), strict=True)
        return {name: [next(results) for _ in case] for name, case in cases.items()}

    return in_both
