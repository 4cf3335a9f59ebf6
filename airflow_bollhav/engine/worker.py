"""Take a plan's intervals one by one, and record those that do not land."""

import time
import traceback
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from airflow_bollhav.core.intervals import Coverage, Intervals, TZInterval, hull
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.writing import is_repeatable
from airflow_bollhav.engine.attempt import Attempt
from airflow_bollhav.engine.commits import RowGone
from airflow_bollhav.engine.expiring import closed_time
from airflow_bollhav.engine.outcomes import AlreadyApplied, Blocked, Failed, Outcome
from airflow_bollhav.engine.rebuilding import TwinGone, check_twin, swap_in_if_whole, twin_under_way
from airflow_bollhav.engine.session import Session
from airflow_bollhav.engine.shared_commits import CommitSharer
from airflow_bollhav.engine.table_tracking import waits_for_table
from airflow_bollhav.engine.unit import run_unit
from airflow_bollhav.engine.watching import SourceWatch
from airflow_bollhav.engine.work import Work
from airflow_bollhav.errors import BollhavError, ConnectError, NotReadyError, SourceError
from airflow_bollhav.plan.blocks import Block
from airflow_bollhav.plan.gates import Gates
from airflow_bollhav.plan.requirements import gates_of
from airflow_bollhav.plan.snapshot import BlockKind
from airflow_bollhav.state import locks

Blocks = dict[TZInterval | None, Block]
_LONGEST_PAUSE = 10


def unapplied(session: Session, intervals: Intervals) -> list[TZInterval | None]:
    """Those of a stateful model's intervals that are still to do."""
    if not session.model.batching:
        loaded = session.state.last_loads(None)
        return [each for each in intervals if each not in loaded]
    applied = session.state.applied()
    return [each for each in intervals if not (each and applied.covers(each))]


def find_blocks(session: Session, run: ModelRun, intervals: Intervals, attempt: Attempt) -> Blocks:
    """Which intervals their upstreams hold back now, at one query per upstream."""
    gates = [gate for gate in gates_of(run.model) if not gate.on_itself]
    session.upstreams.forget()
    if not (gates and intervals):
        return {}
    upstreams = session.upstreams.read(gates, hull(intervals))
    checker = Gates(run.model, upstreams, run.now, attempt.peers)
    return {each: block for each in intervals if (block := checker.check(each).block)}


def record_blocks(
    session: Session, run: ModelRun, blocks: Mapping[TZInterval | None, Block], attempt: Attempt
) -> None:
    if blocks and run.model.stateful:
        with session.state_db.transaction():
            # Planning updates many rows too, in another order, so the two would deadlock.
            locks.take(session.state_db, locks.plan_key(run.model.target.full_name))
            for interval, block in blocks.items():
                session.state.mark_blocked(interval, run.run_id, block, attempt.origin)


class Worker:
    def __init__(self, session: Session, run: ModelRun, work: Work, attempt: Attempt) -> None:
        self._session = session
        self._run = run
        self._model = run.model
        self._attempt = attempt
        self._work = work
        self._source = SourceWatch(session, run.now)
        self.notes: list[str] = []
        """What there is to say of the model as a whole, once its intervals have run."""

    def reopen(self, intervals: Intervals) -> Intervals:
        """Make applied intervals run again, unless this attempt has done so already.

        Gives those that stay as they are, because a rerun would duplicate their rows.
        """
        session, model = self._session, self._model
        with suppress(TwinGone):
            if twin := self._for_twin():
                return twin.reopen(intervals)
        with session.state_db.transaction():
            locks.take(session.state_db, locks.plan_key(model.target.full_name))
            check_twin(session)
            if session.versions.is_superseded():
                return []
            landed = session.ledger.landed_by(self._run.run_id, self._attempt.number)
            if not model.batching:
                intervals = [self._as_grown(each) for each in intervals]
            closed = closed_time(session)
            wanted = [each for each in intervals if each not in landed]
            wanted = [each for each in wanted if not (each and closed.overlaps(each))]
            fixed = Coverage() if is_repeatable(model) else session.ledger.loaded()
            if model.stateful:
                again = [each for each in wanted if not (each and fixed.overlaps(each))]
                session.state.reopen(again, self._run.run_id)
        return [each for each in wanted if each and fixed.overlaps(each)]

    def run_all(self, intervals: Intervals) -> Iterator[Outcome]:
        """A bad interval holds back no other, unless the model is sequential."""
        left = dict.fromkeys(intervals)
        while left and (twin := self._for_twin()):
            with suppress(TwinGone):
                for outcome in twin._run_all(list(left)):
                    left.pop(outcome.interval, None)
                    yield outcome
                self.notes += swap_in_if_whole(self._session)
                return
        yield from self._run_all(list(left))

    def _for_twin(self) -> "Worker | None":
        """While the model's table is being rebuilt aside."""
        if not (self._work.is_query and (twin := twin_under_way(self._session))):
            return None
        return Worker(twin, replace(self._run, model=twin.model), self._work, self._attempt)

    def _run_all(self, intervals: Intervals) -> Iterator[Outcome]:
        # A unit checks its own gates, though only after the curfew and the watch.
        checks_ahead = len(intervals) > 1 or self._model.curfew or self._model.source_watch
        ahead = intervals if checks_ahead else ()
        if blocks := find_blocks(self._session, self._run, ahead, self._attempt):
            blocks = {each: blocks[each] for each in unapplied(self._session, list(blocks))}
        if not self._model.sequential:
            record_blocks(self._session, self._run, blocks, self._attempt)
        self._source.expect([each for each in intervals if each not in blocks])
        sharer = CommitSharer(self._session, self._run, self._work, self._attempt)
        left = deque(intervals)
        while left:
            if left[0] in blocks and not self._model.sequential:
                yield Blocked(left[0], blocks[left.popleft()])
                continue
            shared = sharer.land(left, self._source.digest)
            for applied in shared.landed:
                left.popleft()
                yield applied
            if shared.failure or not shared.landed:
                yield from self.run_one(left.popleft(), shared.failure)

    def run_one(
        self, interval: TZInterval | None, failure: BaseException | None = None
    ) -> Iterator[Outcome]:
        """One outcome or, if another run has recut the interval, one for each missing piece.

        A `failure` is that of its first try, in a shared commit.
        """
        curfew = self._model.curfew
        try:
            if curfew and curfew.blocks(self._attempt.clock()):
                block = Block(BlockKind.NOT_DUE, f"{self._model.name} is under curfew")
                outcome: Outcome = Blocked(interval, block)
            else:
                outcome = self._with_retries(interval, failure)
        except RowGone:
            pieces = self._reclaim(interval)
            yield from self._run_all(pieces) if pieces else [AlreadyApplied(interval)]
            return
        self._session.pace.note(outcome)
        if isinstance(outcome, Blocked):
            record_blocks(self._session, self._run, {interval: outcome.block}, self._attempt)
        yield outcome

    def _with_retries(self, interval: TZInterval | None, failure: BaseException | None) -> Outcome:
        retries = (self._model.batching and self._model.batching.retries) or 0
        for tried in range(retries + 1):
            try:
                if failure and not tried:
                    raise failure
                source = self._source.digest(interval)
                return run_unit(
                    self._session, self._run, interval, self._work, self._attempt, source
                )
            except NotReadyError as late:
                return Blocked(interval, Block(BlockKind.LATE, self._attempt.redact(str(late))))
            except BaseException as error:
                in_source = isinstance(error, SourceError)
                if isinstance(error, RowGone | ConnectError) and not in_source:
                    raise
                if not self._session.state_db.is_broken and (
                    block := waits_for_table(self._session, error)
                ):
                    return Blocked(interval, block)
                # Our own refusals would only be repeated.
                again = tried < retries and (in_source or not isinstance(error, BollhavError))
                self._record_failure(interval, error, retry_left=again)
                if not isinstance(error, Exception):
                    raise
                if not again:
                    traceback.clear_frames(error.__traceback__)  # They hold the unit's rows.
                    return Failed(interval, error)
                time.sleep(min(0.1 * 4**tried, _LONGEST_PAUSE))
        raise AssertionError("The last try returns.")

    def _record_failure(
        self, interval: TZInterval | None, error: BaseException, *, retry_left: bool
    ) -> None:
        session, attempt = self._session, self._attempt
        session.reconnect_if_broken()
        if not self._model.stateful or session.state_db.is_broken:
            return
        with session.state_db.transaction():
            retry_left = retry_left or attempt.retry_left
            session.state.mark_failed(
                interval,
                self._run.run_id,
                error,
                attempt.origin,
                attempt.redact,
                retry_left=retry_left,
            )

    def _as_grown(self, span: TZInterval | None) -> TZInterval | None:
        """An old run must not cut an open-ended one-shot table back to its own date."""
        if span is None or self._model.contract.end or not self._model.stateful:
            return span
        known = hull([span, *self._session.state.applied(), *self._session.state.open_rows()])
        return known and TZInterval(span.since, known.until)

    def _reclaim(self, interval: TZInterval | None) -> Intervals:
        session, name = self._session, self._model.target.full_name
        with session.state_db.transaction():
            locks.take(session.state_db, locks.plan_key(name))
            locks.take(session.state_db, locks.grid_key(name))
            check_twin(session)
            applied: Coverage = session.state.applied()
            pieces: Intervals = list(applied.gaps(interval)) if interval else [None]
            if pieces and not self._model.batching:
                pieces = [self._as_grown(interval)]
            session.state.reopen(pieces, self._run.run_id)
        return pieces
