import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from airflow_bollhav.core.grid import Grid
from airflow_bollhav.core.intervals import Coverage, TZInterval, label
from airflow_bollhav.errors import DefinitionError, LimitError
from tests.support.running import at

CASES = json.loads(Path(__file__).with_name("calendar.json").read_text())
STOCKHOLM = ZoneInfo("Europe/Stockholm")


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_boundaries_around_clock_changes(case):
    grid, ticks = Grid(case["chunk"], ZoneInfo(case["tz"])), [at(t) for t in case["boundaries"]]
    cells = [TZInterval(*pair) for pair in pairwise(ticks)]
    assert grid.split(TZInterval(ticks[0], ticks[-1])) == cells
    assert [grid.back(ticks[-1], n) for n in range(len(ticks))] == ticks[::-1]
    for cell in cells:
        inside = cell.since + timedelta(seconds=1)
        assert grid.is_cell(cell)
        assert (grid.floor(inside), grid.ceil(inside)) == (cell.since, cell.until)


@given(
    st.sampled_from(["@hourly", "@daily", "30 2 * * *", "0 */6 * * *", "@weekly", "0 0 L * *"]),
    st.sampled_from(["America/Santiago", "America/Havana", "Pacific/Apia", "Australia/Lord_Howe"]),
    st.datetimes(datetime(2010, 1, 1), datetime(2026, 1, 1), timezones=st.just(UTC)),
)
def test_walking_back_meets_the_same_ticks_as_walking_forward(chunk, zone, moment):
    grid = Grid(chunk, ZoneInfo(zone))
    backward = [grid.back(moment, n) for n in range(6, -1, -1)]
    forward = grid.split(TZInterval(backward[0], backward[-1]))
    assert [cell.since for cell in forward] == backward[:-1]
    assert backward[-1] <= moment <= grid.ceil(moment)


def test_a_day_with_a_repeated_hour_has_25_distinct_intervals_and_labels():
    day = TZInterval(
        datetime(2024, 10, 27, tzinfo=STOCKHOLM), datetime(2024, 10, 28, tzinfo=STOCKHOLM)
    )
    hours = [hour.in_zone(STOCKHOLM) for hour in Grid("@hourly", STOCKHOLM).split(day)]
    assert len(set(hours)) == len({label(hour, STOCKHOLM) for hour in hours}) == 25
    assert label(day, STOCKHOLM) == "2024-10-27"


def test_six_fields_put_the_seconds_first():
    assert Grid("*/20 * * * * *", UTC).floor(at("2024-01-01T00:00:59")) == at("2024-01-01T00:00:40")


@pytest.mark.parametrize(
    "chunk", ["daily", "/15 * * *", "0 0 30 2 *", "R * * * *", "61 * * * *", ""]
)
def test_an_expression_that_never_ticks_the_same_way_is_refused(chunk):
    with pytest.raises(DefinitionError, match="not a cron expression"):
        Grid(chunk, UTC)


def test_a_grid_of_seconds_from_the_year_1_is_refused():
    with pytest.raises(LimitError, match="more than 1,000,000 intervals"):
        Grid("* * * * * *", UTC).split(TZInterval(at("0001-01-01"), at("2024-01-01")))


hours = st.tuples(st.integers(0, 20), st.integers(1, 6)).map(lambda h: range(h[0], h[0] + h[1]))


@given(st.lists(hours, max_size=5), hours)
def test_gaps_are_what_is_asked_less_what_is_covered(covered, asked):
    start, hour = at("2024-01-01"), timedelta(hours=1)

    def interval(each):
        return TZInterval(start + each.start * hour, start + each.stop * hour)

    coverage, missing = Coverage(map(interval, covered)), set(asked).difference(*covered)
    gaps = coverage.gaps(interval(asked))
    found = {n for g in gaps for n in range((g.since - start) // hour, (g.until - start) // hour)}
    assert found == missing
    assert coverage.overlaps(interval(asked)) == (missing != set(asked))
