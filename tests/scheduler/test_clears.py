"""Clears and retries."""

from psycopg.conninfo import conninfo_to_dict

from airflow_bollhav.sandbox.client import wait_for

MODES = {"a": "RECREATE_PARTITION", "b": "APPEND", "c": "UPSERT_NO_DELETE"}


def test_a_cleared_instance_redoes_its_day_and_no_other_in_each_write_mode(deploy):
    project = deploy(f"models = [daily(name, mode=mode) for name, mode in {MODES}.items()]")
    run = project.run()
    project.take_reads()
    project.clear(run, *[(f"{name}.run", 1) for name in MODES])
    assert project.take_reads() == ["a 01-02", "b 01-02", "c 01-02"]
    project.clear(run, "b.run")
    assert project.take_reads() == ["b 01-01", "b 01-02", "b 01-03"]
    assert [project.count(name) for name in MODES] == [30, 30, 30]
    assert [len(project.events(name)) for name in MODES] == [2, 3, 2]


def test_one_bad_day_fails_the_run_and_clears_mend_it(deploy, airflow):
    project = deploy("a = daily('a')\nb = daily('b', after='a')")
    broken = project.fault("a 01-02.broken")
    run = project.run(ends="failed")
    for name in "ab":
        assert project.states(run, f"{name}.run") == ["success", "failed", "success"]
    assert "a 2024-01-02 failed: RuntimeError: the source is down" in project.log(run, "b.run", 1)
    stored = airflow.warehouse.column("SELECT errors::text FROM z_bollhav.errors")
    password = conninfo_to_dict(airflow.warehouse.dsn)["password"]
    assert password not in "".join([*stored, project.log(run, "a.run", 1)])
    broken.unlink()
    project.take_reads()
    project.clear(run, ("a.run", 1), ends="failed")
    project.clear(run, ("b.run", 1))
    assert project.take_reads() == ["a 01-02", "b 01-02"]
    project.clear(run, "a.setup", include_downstream=True)
    assert project.labels(run, "a.run") == ["2024-01-01", "2024-01-02", "2024-01-03"]
    assert len(project.take_reads()) == 6
    assert (project.count("a"), project.count("b")) == (30, 30)


def test_a_retry_does_what_is_left_of_a_range_and_a_clear_redoes_that_same_range(deploy):
    project = deploy(
        "a = daily('a', days=5, mode='APPEND', state=None)",
        "schedule=None, max_tasks=2, operator_args={'retries': 1, 'retry_delay': 0}",
    )
    project.fault("a 01-04.once")
    run = project.run({"since": "2024-01-01"})
    assert project.labels(run, "a.run") == [
        "2024-01-01 to 2024-01-02 (2 intervals)",
        "2024-01-03 to 2024-01-05 (3 intervals)",
    ]
    assert project.take_reads() == [f"a 01-0{day}" for day in (1, 2, 3, 4, 4, 5)]
    project.fault("a 01-05.once")
    project.edit_dag_file("max_tasks=2", "max_tasks=5")
    project.clear(run, ("a.run", 1))
    assert project.take_reads() == [f"a 01-0{day}" for day in (3, 4, 5, 5)]
    assert project.count("a") == 50


def test_an_upstream_with_nothing_to_do_does_not_skip_its_downstream(deploy):
    project = deploy("a = daily('a', days=1)\nb = daily('b', days=1, after='a')")
    project.run({"tags": "[a]"})
    run = project.run()
    project.clear(run)
    assert project.take_reads() == ["a 01-01", "b 01-01", "b 01-01"]
    assert len(project.events("a")) == 1


def test_marking_a_task_successful_marks_no_interval_applied(deploy, airflow):
    project = deploy("a = daily('a', days=1)")
    slow = project.fault("a 01-01.slow")
    run = project.start()
    wait_for(project.take_reads, "the reader to start")
    airflow.api.request("PATCH", f"{project.path(run, 'a.run')}/0", {"new_state": "success"})
    project.finish(run)
    assert (project.count("a"), project.events("a")) == (0, [])
    slow.unlink()
    project.run()
    assert project.count("a") == 10


def test_a_run_made_again_under_its_old_id_plans_afresh(deploy, airflow):
    project = deploy("a = daily('a', days=1, state=None)")
    for _ in range(2):
        project.run({"since": "2024-01-01"}, dag_run_id="again")
        airflow.api.request("DELETE", f"dags/{project.dag()}/dagRuns/again")
    assert project.take_reads() == ["a 01-01", "a 01-01"]
