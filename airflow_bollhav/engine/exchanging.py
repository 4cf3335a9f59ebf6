"""Exchange the tables, views and state of some models with those of their twins, all or nothing.

With state in another database there are two commits. The tables' comes first and carries a record
of the exchange, from which the next setup finishes what a crash has left undone.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

from airflow_bollhav.core.model import Model
from airflow_bollhav.core.swaps import Swap, SwapSide
from airflow_bollhav.core.target import Target
from airflow_bollhav.engine.dropping import drop_relation, forget_twin
from airflow_bollhav.engine.session import Session
from airflow_bollhav.errors import StateError
from airflow_bollhav.state import exchanges, locks
from airflow_bollhav.state.exchanges import Exchange
from airflow_bollhav.state.ledger import Ledger
from airflow_bollhav.state.naming import state_schema, state_table
from airflow_bollhav.state.schema import StateSchema
from airflow_bollhav.targets.registry import open_exchange


class UnfinishedExchangeError(StateError):
    """The tables have had their commit, and state has not."""


def swap_of(session: Session, aside: Target) -> Swap:
    """`session` is the live model's, and `aside` its target under another schema suffix."""
    live = session.model.target
    keys = exchanges.declared_keys(session.schema, live.full_name)
    ours, theirs = (
        SwapSide(t.full_name, t.schema_resolved, state_schema(t)) for t in (live, aside)
    )
    return Swap(live.declared_name, live.name_resolved, state_table(live), ours, theirs, keys)


def exchange_tables(
    session: Session,
    exchange: Exchange,
    models: Sequence[Model] = (),
    verify: Callable[[], None] = lambda: None,
) -> list[str]:
    """Call it outside any transaction, with the session of any live model. Gives notes.

    `verify` runs once no run of either side can change anything, and may raise. The live `models`
    get their declared grants and comments.
    """
    state, data = session.state_db, session.data_db
    tables = open_exchange(session.model, data, exchange.swaps)
    finish_exchanges(session)
    exchanges.ensure_tables(state, exchange)
    for schema in exchange.schemas(data):
        schema.ensure({})
    aside = exchange.schemas(data)[1]
    names = data.literal([swap.aside.full_name for swap in exchange.swaps])
    with state.transaction(), data.transaction():
        _lock(session, exchange)
        check_finished(session, [swap.name for swap in exchange.swaps])
        verify()
        tables.check()
        if last_load := data.value(aside.query("last_load", names=names)):
            tables.outlast_readers(last_load)
        at = state.value("SELECT clock_timestamp()")
        elsewhere = None if data is state else exchange.schemas(state)[0].format.database_id
        exchange = replace(exchange, at=at, state_database=elsewhere)
        _swap_state(session, exchange)
        if data is not state:
            exchanges.swap_receipts(data, exchange)
            for schema in exchange.schemas(data):
                exchanges.record(schema, exchange)
        notes = tables.perform(models)
        _drop_former(session, exchange)
    if data is not state:
        with data.transaction():
            _forget(session, exchange)
    return notes


def finish_exchanges(session: Session) -> list[Exchange]:
    """Give state the commit that the tables have had. Only their live side may."""
    if not session.data_ledger:
        return []
    state, data, finished = session.state_db, session.data_db, []
    for exchange in _begun(session):
        if exchange.swaps[0].live.state_schema != session.schema.name:
            continue
        with state.transaction(), data.transaction():
            _lock(session, exchange)
            if exchange in _unfinished(session):
                _swap_state(session, exchange)
                state.commit()
                finished.append(exchange)
            _forget(session, exchange)
    return finished


def check_finished(session: Session, names: Sequence[str] | None = None) -> None:
    """State must not be trusted while it describes the other side's table."""
    for exchange in _unfinished(session):
        if moved := [swap.name for swap in exchange.swaps if names is None or swap.name in names]:
            raise UnfinishedExchangeError(
                f"{moved[0]} has its new table but not yet its new state, as an exchange stopped "
                "between its two commits. The next run or promote in production finishes it."
            )


def _begun(session: Session) -> list[Exchange]:
    """Models that keep their state in another place may record theirs beside the same tables."""
    found = exchanges.recorded(session.data_ledger.schema) if session.data_ledger else []
    return [
        each
        for each in found
        if each.state_database
        and each.state_database == _live_schema(session, each).format.database_id
    ]


def _unfinished(session: Session) -> list[Exchange]:
    begun = _begun(session)
    return [each for each in begun if not exchanges.recorded(_live_schema(session, each), each.id)]


def _live_schema(session: Session, exchange: Exchange) -> StateSchema:
    return exchange.schemas(session.state_db)[0]


def _swap_state(session: Session, exchange: Exchange) -> None:
    for schema in exchange.schemas(session.state_db):
        exchanges.record(schema, exchange)
    state = session.state_db
    exchanges.swap_state(state, session.data_db, exchange)
    live, aside = exchange.schemas(state)
    for swap in exchange.discarded:
        state.later(live.query("announce_all", name=state.literal(swap.live.full_name)))
        forget_twin(aside, swap.aside.full_name, swap.state_table)


def _drop_former(session: Session, exchange: Exchange) -> None:
    """In the exchange's own commits, so that no worker can take the old table for its twin."""
    for swap in exchange.discarded:
        drop_relation(session.data_db, swap.aside.schema, swap.table)
        if session.data_ledger:
            Ledger(exchange.schemas(session.data_db)[1], swap.aside.full_name).forget()


def _forget(session: Session, exchange: Exchange) -> None:
    for schema in exchange.schemas(session.data_db):
        exchanges.forget(schema, exchange)


def _lock(session: Session, exchange: Exchange) -> None:
    """Wait for the setups and units under way, in the order in which those take their locks."""
    names = sorted({side.full_name for swap in exchange.swaps for side in swap.sides})
    for name in names:
        locks.take(session.state_db, locks.plan_key(name))
    for database in session.databases:
        for name in names:
            locks.take(database, locks.grid_key(name))
        database.execute("")
