from tests.insight.terminal import BAD_SECOND_DAY, CHAIN

DAY_2 = "--since", "2024-01-02", "--until", "2024-01-03"


def test_plan_says_what_would_run_and_why_and_writes_nothing(bollhav, warehouse):
    bollhav.declare(CHAIN)
    done = bollhav("plan")
    assert done.code == 0
    assert "raw.b: 3 to load\n  2024-01-01 to 2024-01-03 (3 intervals): outstanding" in done.out
    assert "exactly once" in done.out
    assert warehouse.rows("SELECT to_regnamespace('z_bollhav'), to_regnamespace('raw')") == [
        (None, None)
    ]


def test_plan_shows_what_a_rerun_leaves_stale(bollhav):
    bollhav.declare(CHAIN)
    bollhav("run")
    assert bollhav("plan").out == "raw.a: nothing to do\nraw.b: nothing to do\n"
    a, b = bollhav("plan", "--tags", "[first]", *DAY_2, "--json").json
    assert [(leg["label"], leg["reason"]) for leg in a["intervals"]] == [
        ("2024-01-02", "requested")
    ]
    assert (b["model"], b["runs"], b["left_stale"]) == ("raw.b", 0, 1)


def test_plan_shows_what_would_stay_blocked(bollhav):
    bollhav.declare(BAD_SECOND_DAY)
    bollhav("run")
    assert "but blocked: raw.a 2024-01-02 failed" in bollhav("plan", "--tags", "[b]").out
    assert "blocked" not in bollhav("plan").out


def test_a_run_that_would_be_refused_fails_the_plan(bollhav):
    bollhav.declare(
        "a = batched(target={'write_mode': 'APPEND', 'columns': columns(partition=False)})"
    )
    bollhav("run")
    done = bollhav("plan", *DAY_2)
    assert done.code == 1
    assert "a rerun would duplicate" in done.out
