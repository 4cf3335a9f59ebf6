"""Any mix of runs, reruns, failures and workers ends in the tables that one clean run gives."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

from airflow_bollhav.core.request import Request
from airflow_bollhav.engine.outcomes import Failed
from airflow_bollhav.engine.runner import run_models
from tests.guarantee.shop import BEGIN, Shop
from tests.guarantee.trials import Databases
from tests.support.models import SourceDown

days = st.integers(0, 5)
workers = st.integers(1, 3)
SCHEMAS = "raw, raw_clean, z_bollhav, z_bollhav_clean"


def test_any_history_ends_like_one_clean_run(warehouse, state_database):
    class History(RuleBasedStateMachine):
        databases = Databases(warehouse.dsn, None)

        def __init__(self):
            super().__init__()
            for database in (warehouse, state_database):
                database.execute(f"DROP SCHEMA IF EXISTS {SCHEMAS} CASCADE")
            self.shop, self.now = Shop(), BEGIN + timedelta(days=3)

        def run(self, models, workers=1, **request):
            def work(_):
                return run_models(
                    models, Request(**request), now=self.now, connections=self.databases
                )

            with ThreadPoolExecutor(workers) as pool:
                results = [result for each in pool.map(work, range(workers)) for result in each]
            errors = [result.error for result in results if result.error]
            errors += [o.error for r in results for o in r.outcomes if isinstance(o, Failed)]
            assert all(isinstance(error, SourceDown) for error in errors), errors
            return results

        @initialize(elsewhere=st.booleans())
        def choose_where_state_is(self, elsewhere):
            self.databases = Databases(warehouse.dsn, state_database.dsn if elsewhere else None)

        @rule(
            workers=workers, mode=st.sampled_from(["auto", "discover"]), days_pass=st.integers(0, 2)
        )
        def scheduled_runs(self, workers, mode, days_pass):
            self.now += timedelta(days=days_pass)
            self.run(self.shop.models, workers, state_mode=mode)

        @rule(day=days, workers=workers, mode=st.sampled_from(["bulldozer", "torch"]))
        def the_source_revises_a_day_and_it_is_rerun(self, day, workers, mode):
            self.shop.revisions[day] = self.shop.revisions.get(day, 0) + 1
            since = BEGIN + timedelta(days=day)
            window = {"since": since, "until": since + timedelta(days=1)}
            self.run(self.shop.revisable, workers, state_mode=mode, **window)

        @rule(day=days)
        def the_downstreams_are_rerun(self, day):
            self.run(self.shop.models[-3:], since=BEGIN + timedelta(days=day))

        @rule(broken=st.sets(days, max_size=2))
        def the_source_breaks_or_mends(self, broken):
            self.shop.broken = broken

        def teardown(self):
            self.shop.broken = set()
            assert all(result.ok for result in self.run(self.shop.models))
            self.run(self.shop.models, schema_suffix="clean")
            assert self.shop.tables(warehouse, "raw") == self.shop.tables(warehouse, "raw_clean")

    run_state_machine_as_test(History, settings=settings(max_examples=12, stateful_step_count=8))
