"""One unit is one transaction: lock, look again, write, check, record, commit."""

import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager

from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.receipts import Receipt
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.writing import Clearing, clearing, is_repeatable
from airflow_bollhav.engine.attempt import Attempt
from airflow_bollhav.engine.commits import commit_protocol
from airflow_bollhav.engine.exchanging import check_finished
from airflow_bollhav.engine.expiring import expiry_block
from airflow_bollhav.engine.outcomes import AlreadyApplied, Applied, Blocked, Busy, Outcome
from airflow_bollhav.engine.rebuilding import check_twin
from airflow_bollhav.engine.second_look import look_again
from airflow_bollhav.engine.session import Session
from airflow_bollhav.engine.unit_locks import locked
from airflow_bollhav.engine.work import UnitContext, Work
from airflow_bollhav.plan.batched import rerun_refusal
from airflow_bollhav.plan.blocks import Block
from airflow_bollhav.plan.gates import Gates
from airflow_bollhav.plan.outdated import deployment_note
from airflow_bollhav.plan.requirements import gates_of
from airflow_bollhav.plan.snapshot import BlockKind
from airflow_bollhav.targets.protocol import Load


def run_unit(
    session: Session,
    run: ModelRun,
    interval: TZInterval | None,
    work: Work,
    attempt: Attempt,
    source: Mapping[str, str],
) -> Outcome:
    """Whatever is raised, the unit has either landed whole or not at all.

    `source` holds the version of its source, taken before this read of it.
    """
    started = time.monotonic()
    if run.model.stateful and not session.pace.is_quick:
        session.state.mark_running(interval, run.run_id)
    with locked(session, attempt, interval, across_commits=work.commits_itself) as acquired:
        with session.state_db.remembering():
            look = look_again(session, interval)
            if not acquired():
                return Busy(interval)
            if block := side_block(session, is_superseded=look.is_superseded):
                return Blocked(interval, block)
            commits = commit_protocol(session, run, attempt, look)
            if commits.has_landed(interval):
                session.state_db.commit()
                return AlreadyApplied(interval)
            if block := expiry_block(session, interval):
                return Blocked(interval, block)
            verdict = read_gates(session, run, interval, attempt).check(interval)
            if verdict.block:
                return Blocked(interval, verdict.block)
            # Before the work, so that an upstream which changes meanwhile leaves this outdated.
            digests, fingerprint = {**verdict.digests, **source}, session.versions.current()
        with begun(session, run, interval, attempt, digests) as unit:
            receipt = write_and_check(unit, work, attempt, started, fingerprint)
            if run.model.upstream and (block := expiry_block(session, interval)):
                return Blocked(interval, block)
            commits.commit(unit.write, receipt)
    work.after_commit(unit)
    return Applied.of(receipt)


def side_block(session: Session, *, is_superseded: bool) -> Block | None:
    """Under a unit's lock: an exchange or other code may have taken its table since the plan."""
    check_finished(session, [session.model.name])
    check_twin(session)
    return Block(BlockKind.NOT_DUE, deployment_note(session.model)) if is_superseded else None


def read_gates(session: Session, run: ModelRun, span: TZInterval | None, attempt: Attempt) -> Gates:
    upstreams = session.upstreams.read(gates_of(run.model), span)
    return Gates(run.model, upstreams, run.now, attempt.peers)


@contextmanager
def begun(
    session: Session,
    run: ModelRun,
    interval: TZInterval | None,
    attempt: Attempt,
    digests: dict[str, str],
) -> Iterator[UnitContext]:
    with closing(session.storage.begin(_load_for(session, run, interval, attempt))) as write:
        yield UnitContext(session, run, interval, write, digests)


def write_and_check(
    unit: UnitContext, work: Work, attempt: Attempt, started: float, fingerprint: str | None = None
) -> Receipt:
    run, interval = unit.run, unit.interval
    work.perform(unit)
    results = []
    if run.model.checks:
        from airflow_bollhav.checks import enforce

        results = enforce(run.model, unit.write.written(), interval=interval, now=run.now)
    return Receipt(
        since=interval.since if interval else None,
        until=interval.until if interval else None,
        plan_id=run.run_id,
        attempt=attempt.number,
        origin=attempt.origin,
        as_of=run.now,
        rows=unit.write.rows,
        seconds=time.monotonic() - started,
        checks=results,
        digests=unit.digests or {},
        fingerprint=fingerprint,
    )


def _load_for(
    session: Session, run: ModelRun, interval: TZInterval | None, attempt: Attempt
) -> Load:
    model, target = run.model, run.model.target
    clears = clearing(model, rerun=True)
    if not is_repeatable(model) and session.ledger.receipts(interval):
        raise rerun_refusal(model, interval)
    first = clearing(model, rerun=False)
    if first is not clears and not (attempt.redoes or session.ledger.receipts(interval)):
        clears = first
    guarded = clears is Clearing.EVERYTHING and not (target.truncate_table or target.recreate_table)
    return Load(run, interval, clears, session.ledger.last_row_count() if guarded else None)
