"""Generated projects and runs give the same intervals, tags, tables and state in both products."""

import pytest

from tests.interop.scenarios import scenario

SEEDS = range(20)
pytestmark = pytest.mark.xdist_group("differential")


@pytest.fixture(scope="module")
def results(in_both):
    return in_both({seed: scenario(seed) for seed in SEEDS})


@pytest.mark.parametrize("seed", SEEDS)
def test_both_products_do_the_same(results, seed):
    for given, (theirs, ours) in zip(scenario(seed), results[seed], strict=True):
        assert theirs["error"] is None, given
        for part in theirs:
            assert ours[part] == theirs[part], (part, given)
        assert list(ours["models"]) == list(theirs["models"]), given


def test_the_scenarios_reach_blocked_pending_and_applied_rows(results):
    tables = [
        rows for case in results.values() for _, ours in case for rows in ours["rows"].values()
    ]
    statuses = {row.get("status") for rows in tables for row in rows}
    assert statuses >= {"blocked", "pending", "applied"}
