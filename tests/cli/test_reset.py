import pytest

from tests.insight.support import as_bollhav_left_it
from tests.insight.terminal import BAD_SECOND_DAY, CHAIN
from tests.support.models import batched, timeless
from tests.support.running import statuses


@pytest.mark.parametrize("answer", ["", "n\n"])
def test_reset_asks_first_and_takes_silence_for_no(bollhav, warehouse, answer):
    bollhav.declare(CHAIN)
    bollhav("run")
    done = bollhav("reset", "raw.a", typed=answer)
    assert (done.code, done.out) == (1, "raw.a: 3 intervals, 2024-01-01 to 2024-01-03\n")
    assert statuses(warehouse, batched()) == ["applied"] * 3


def test_a_reset_keeps_the_rows_and_the_next_run_loads_them_once_more(bollhav, warehouse):
    bollhav.declare(CHAIN)
    bollhav("run")
    assert bollhav("reset", "raw.a", "--since", "2024-01-03", typed="y\n").code == 0
    assert statuses(warehouse, batched()) == ["applied", "applied", "pending"]
    assert warehouse.count("raw.a") == 3
    assert bollhav("run").out.count("1 applied") == 2
    assert warehouse.count("raw.a") == 3


def test_a_window_resets_failures_and_spares_timeless_tables_also_in_bollhavs_state(
    bollhav, warehouse
):
    bollhav.declare(BAD_SECOND_DAY + "dim = timeless()")
    bollhav("run")
    as_bollhav_left_it(warehouse)
    window = "--since", "2024-01-02", "--until", "2024-01-03"
    done = bollhav("reset", "--tags", "[all]", *window, "--yes", "--json")
    assert [each["model"] for each in done.json] == ["raw.a", "raw.b"]
    assert statuses(warehouse, batched("b")) == ["applied", "pending", "applied"]
    assert statuses(warehouse, timeless()) == ["applied"]
    bollhav("reset", "dim", "--yes")
    assert statuses(warehouse, timeless()) == ["pending"]


def test_a_model_that_cannot_load_twice_stops_the_whole_reset(bollhav, warehouse):
    blind = "{'write_mode': 'APPEND', 'columns': columns(partition=False)}"
    bollhav.declare(f"a = batched()\nb = batched('b', target={blind})")
    bollhav("run")
    done = bollhav("reset", "a", "b", "--yes")
    assert (done.code, statuses(warehouse, batched())) == (1, ["applied"] * 3)
    assert "would duplicate" in done.err


def test_reset_never_means_everything_by_default(bollhav):
    bollhav.declare(CHAIN)
    assert bollhav("reset", "--yes").code == 2


def test_a_model_with_no_state_is_refused(bollhav):
    bollhav.declare("a = batched(state=None)")
    done = bollhav("reset", "a", "--yes")
    assert (done.code, done.err) == (2, "raw.a keeps no state, so it has nothing to reset.\n")
