"""Waiting for upstreams in other DAGs."""

from importlib.metadata import version

from airflow_bollhav.sandbox.client import wait_for

TWO_GROUPS = """
a = daily("a", days=4, tags={"up"})
b = daily("b", days=4, after="a", tags={"down"})
"""


def test_a_ready_day_waits_for_no_late_one_even_when_those_fill_every_slot(deploy):
    project = deploy(TWO_GROUPS, "schedule=None, max_parallel=2")
    project.run({"since": "2024-01-04"}, "up")
    run = project.start(group="down")
    wait_for(lambda: "b 01-04" in project.take_reads(), "the ready day")
    project.run(group="up")
    project.finish(run)
    assert [read for read in project.take_reads() if "b" in read] == [
        "b 01-01",
        "b 01-02",
        "b 01-03",
    ]
    assert project.count("b") == 40


def test_waiting_gives_way_to_a_backfill_and_in_the_end_times_out(deploy):
    project = deploy(
        TWO_GROUPS + "c = daily('c', days=4, after='a', tags={'hasty'})",
        "groups=['[up][down]', TagGroup('[hasty]', wait_timeout=2)], schedule=None, max_tasks=1",
    )
    project.run({"until": "2024-01-02"}, "up")
    hasty, waiting = project.start(group="hasty"), project.start(group="down")
    project.await_states(waiting, "b.run", ["deferred"])
    # As when another instance is cleared, and the setup has just started again.
    project.api.request("DELETE", f"{project.path(waiting, 'b.setup')}/xcomEntries/return_value")
    dry = project.start({"dry_run": True}, "down")
    wait_for(lambda: project.log(waiting, "b.run").count("Waiting until") == 2, "a second wait")
    loading = project.run({"until": "2024-01-02"}, "down")
    project.finish(dry)
    assert project.states(project.finish(waiting), "b.run") == ["skipped"]
    assert f"Giving way to the queued run {loading['dag_run_id']}" in project.log(waiting, "b.run")
    assert "gave up on 3 of its intervals" in project.log(project.finish(hasty, "failed"), "c.run")
    assert (project.count("b"), project.count("c")) == (10, 10)


def test_a_wait_says_what_for_and_after_a_timeout_can_be_cleared_alone(deploy):
    project = deploy(TWO_GROUPS, "schedule=None, max_tasks=1, wait_timeout=1")
    run = project.run(group="down", ends="failed")
    assert project.states(run, "b.wait") == ["failed"]
    for words in ("a has not run yet", f"by the DAG {project.dag('up')}.", "Waiting until 20"):
        assert words in project.log(run, "b.wait")
    project.run(group="up")
    project.clear(run, "b.wait")
    assert (project.count("b"), project.announced("b")) == (40, [(4, 40)])


def test_four_waiting_downstreams_leave_two_slots_to_their_upstream(deploy, airflow):
    airflow.api.request("POST", "pools", {"name": "two", "slots": 2})
    project = deploy(
        """
        a = daily("a", days=1, tags={"up"})
        rest = [daily(name, days=1, after="a", tags={"down"}) for name in "bcde"]
        """,
        "schedule=None, operator_args={'pool': 'two'}",
    )
    run = project.start(group="down")
    for name in "bcde":
        project.await_states(run, f"{name}.wait", ["deferred"])
    project.run(group="up")
    project.finish(run)
    assert [project.count(name) for name in "bcde"] == [10] * 4


def test_what_is_not_due_stays_green_and_unloaded(deploy):
    project = deploy(
        """
        from airflow_bollhav.model import Curfew
        a = daily("a", days=1, curfew=Curfew(days=range(7)))
        b = daily("b", days=1, after="a")
        """
    )
    run = project.run()
    assert "blocked (not due)" in project.log(run, "b.run")
    assert project.take_reads() == []


def test_a_sequential_model_goes_oldest_first_and_stops_at_a_failure(deploy):
    project = deploy("a = daily('a', sequential=True)")
    broken = project.fault("a 01-02.broken")
    run = project.run(ends="failed")
    assert project.take_reads(in_order=True) == ["a 01-01", "a 01-02"]
    broken.unlink()
    project.clear(run, only_failed=True)
    assert project.take_reads(in_order=True) == ["a 01-02", "a 01-03"]


def test_groups_that_feed_each_other_finish_and_then_rest(deploy, airflow):
    project = deploy(
        """
        from airflow_bollhav.core.declaration import evolve
        a = daily("a", days=1, tags={"x"})
        b = daily("b", days=1, after="a", tags={"y"})
        c = daily("c", days=1, after="b", tags={"x"})
        # With no state these land in every run, and so would publish for ever.
        now = {"days": None, "state": None}
        d = daily("d", tags={"x"}, **now)
        e = evolve(daily("e", tags={"y"}, **now), upstream=[Source(d.name, SourceModel())])
        f = evolve(daily("f", tags={"x"}, **now), upstream=[Source(e.name, SourceModel())])
        """,
        options="",
    )
    dags = project.dag("x"), project.dag("y")
    for dag in dags:
        airflow.api.unpause(dag)

    def at_rest():
        before = [run for dag in dags for run in airflow.api.runs(dag)]
        if len(before) < 4 or any(run["state"] in ("queued", "running") for run in before):
            return None
        # In this order, an update is seen either in the queue or as the run that it became.
        if any(map(airflow.api.queued_asset_events, dags)):
            return None
        return before == [run for dag in dags for run in airflow.api.runs(dag)] and before

    assert {run["state"] for run in wait_for(at_rest, "the DAGs to rest", 400)} == {"success"}
    # By day, since those with no end load another one at midnight.
    per_day = f"SELECT DISTINCT count(*) FROM {project.schema}.{{}} GROUP BY at::date"
    assert [airflow.warehouse.column(per_day.format(name)) for name in "abcdef"] == [[10]] * 6


def test_one_timeout_counts_for_the_instances_that_wait_after_it(deploy):
    project = deploy(TWO_GROUPS, "schedule=None, max_tasks=3, max_parallel=1, wait_timeout=1")
    project.run({"until": "2024-01-02"}, "up")
    run = project.run(group="down", ends="failed")
    assert project.states(run, "b.run") == ["success", "failed", "failed"]
    waited = ["DEFERRED" in project.log(run, "b.run", index) for index in (1, 2)]
    # In 3.2 a deferred instance takes no slot, so the second may start during the first's wait.
    assert waited == [True, False] or (all(waited) and version("apache-airflow").startswith("3.2."))
