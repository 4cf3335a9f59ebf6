"""The combinations of a model's parts that are refused at construction."""

import inspect
from collections.abc import Iterator
from typing import TYPE_CHECKING

from airflow_bollhav.core.target import WriteMode
from airflow_bollhav.errors import DefinitionError

if TYPE_CHECKING:
    from airflow_bollhav.core.model import Model

READER_ARGUMENTS = ("run", "interval", "conn")


def check_model(model: "Model") -> None:
    for rules in (_time_faults, _view_faults, _state_faults, _work_faults):
        for fault in rules(model):
            raise DefinitionError(f"{model.name} {fault}")


def _time_faults(model: "Model") -> Iterator[str]:
    target = model.target
    if model.is_timeless and model.batching:
        yield (
            "is TIMELESS but has batching.\n"
            "Remove batching=, or set temporality=Temporality.TEMPORAL."
        )
    if model.is_timeless and (model.contract.begin or model.contract.end):
        yield (
            "is TIMELESS but its contract has a begin or an end.\n"
            "Remove contract=, or set temporality=Temporality.TEMPORAL."
        )
    replaces = target.write_mode is WriteMode.RECREATE_PARTITION
    if replaces and model.batching and not target.time_column:
        yield (
            f"replaces by time, but its partition column {target.partitioned_by!r} holds none.\n"
            "Give it the data_type TIMESTAMPTZ, TIMESTAMP or DATE."
        )
    if not model.batching and any(source.reads_back for source in model.upstream):
        yield "has a source with reads_back, which counts chunks.\nAdd batching=, or remove it."


def _view_faults(model: "Model") -> Iterator[str]:
    if not model.is_view:
        return
    if model.batching:
        yield "is a VIEW but has batching.\nRemove batching=, or make it a TABLE."
    if model.query is None:
        yield "is a VIEW but has no query.\nGive its SELECT as query=."
    if model.read:
        yield "is a VIEW but has a reader.\nRemove read=, or make it a TABLE."
    if not model.target.in_postgres:
        yield "is a VIEW outside Postgres.\nMake it a TABLE, or remove database=."
    for option in ("staging", "recreate_table", "truncate_table"):
        if getattr(model.target, option):
            yield f"is a VIEW but its target has {option}.\nRemove it: a view stores no rows."


def _state_faults(model: "Model") -> Iterator[str]:
    if model.gated_upstreams and not model.stateful:
        yield (
            f"has a contract on {model.upstream_names[0]} but no state to enforce it with.\n"
            "Add state=State(), or remove the source's contract=."
        )
    if model.name in model.upstream_names:
        yield "has a contract on itself.\nTo read its own earlier intervals, set sequential=True."
    if len(set(model.upstream_names)) < len(model.upstream_names):
        yield "has two contracts on one upstream.\nKeep the stricter one."
    if model.sequential and not (model.stateful and model.batching):
        yield "is sequential, which orders recorded intervals.\nAdd batching= and state=State()."


def _work_faults(model: "Model") -> Iterator[str]:
    query = model.query
    if not (query is None or isinstance(query, str) or callable(query) or _is_composed(query)):
        yield f"has the query {query!r}.\nGive a string, or a function (run, since, until)."
    for parameter in inspect.signature(model.read).parameters.values() if model.read else ():
        variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        needed = parameter.default is parameter.empty and not variadic
        if needed and parameter.name not in READER_ARGUMENTS:
            yield (
                f"has a reader that needs {parameter.name!r}.\n"
                "A reader is given whichever of run, interval and conn it names."
            )


def _is_composed(query: object) -> bool:
    return hasattr(query, "as_string")
