"""From a folder and a run's overrides to `ModelRun`s, with no database."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, tzinfo
from functools import partial
from pathlib import Path

from airflow_bollhav._startup import collector_paused
from airflow_bollhav.bollhav_compat import aliasing
from airflow_bollhav.bollhav_compat.windows import window_of
from airflow_bollhav.core.cron import parse_cron
from airflow_bollhav.core.declaration import evolve
from airflow_bollhav.core.intervals import TZInterval
from airflow_bollhav.core.model import Model
from airflow_bollhav.core.overrides import with_overrides
from airflow_bollhav.core.request import Request
from airflow_bollhav.core.run import ModelRun
from airflow_bollhav.core.state_options import StateMode
from airflow_bollhav.core.tag_expression import parse_tags
from airflow_bollhav.core.target import WriteMode
from airflow_bollhav.errors import SettingsError, TagExpressionError
from airflow_bollhav.project.discovery import Project, load_project
from airflow_bollhav.project.selection import select

log = logging.getLogger(__name__)

DEFAULT_FOLDER = "src/models"


def match_models(folder: Path | str = DEFAULT_FOLDER, tags: str | None = None) -> list[Model]:
    """The enabled models under `folder` that match the tag expression, upstreams first."""
    if not (tags and tags.strip()):
        raise TagExpressionError("No tags were given. Pass a tag expression, such as '[all]'.")
    project = discover(folder)
    project.raise_for_problems()
    return matching(project.models, tags)


def discover(folder: Path | str) -> Project:
    aliasing.install()
    return load_project(folder, judge_contracts=False)


def matching(models: Sequence[Model], tags: str) -> list[Model]:
    """No match is only a warning, so that a cron job survives its last model's move."""
    wanted = parse_tags(tags)
    try:
        return select(models, wanted)
    except TagExpressionError as error:
        log.warning("Nothing to run. %s", error)
        return []


def apply_runtime_overrides(
    folder: Path | str = DEFAULT_FOLDER,
    *,
    tags: str,
    schema_suffix: str = "",
    table_suffix: str = "",
    latest: bool = False,
    backfill_since: datetime | None = None,
    backfill_until: datetime | None = None,
    interval_override: str | None = None,
    window_override: str | None = None,
    lookback_override: int | None = None,
    tz_override: tzinfo | None = None,
    state_disabled: bool = False,
    state_mode: StateMode = StateMode.DISCOVER,
) -> list[ModelRun]:
    """What `@load_models` does, from arguments instead of variables."""
    request = Request.read(
        schema_suffix=schema_suffix,
        table_suffix=table_suffix,
        latest=latest,
        since=None if latest else backfill_since,
        until=None if latest else backfill_until,
        interval_override=interval_override,
        window_override=window_override,
        lookback_override=lookback_override,
        timezone_override=tz_override,
        state_mode=state_mode,
    )
    return resolve(match_models(folder, tags), tags, request, state_disabled=state_disabled)


def resolve(
    models: Sequence[Model], tags: str, request: Request, *, state_disabled: bool
) -> list[ModelRun]:
    now, wanted, runs = datetime.now(UTC), parse_tags(tags), []
    for declared in models:
        model = _as_run(declared, request, now, state_disabled)
        reload = wanted.reloads(model.tags)
        window = window_of(model, replace(request, reload=reload, look_back_from_window=True), now)
        run = ModelRun(
            model,
            window and window.in_zone(model.zone),
            is_reload=reload,
            is_latest=request.latest and not reload,
            is_backfill=not (request.latest or reload),
            now=now,
        )
        has_time = model.batching or model.contract.begin
        run.intervals = partial(compute_intervals, evolve(run)) if window or not has_time else ()
        runs.append(run)
    return runs


def compute_intervals(run: ModelRun) -> tuple[TZInterval | None, ...]:
    """The run's window cut by the model's chunk, whatever state says of the pieces."""
    model, window = run.model, run.window
    if not (window and model.grid):
        return (window,)
    with collector_paused():
        return tuple(model.grid.split(window, model.zone))


def appending_on_rerun(model: Model) -> Model:
    """bollhav's APPEND adds rows whatever is there, and its projects may count on that."""
    target = model.target
    if target.write_mode is not WriteMode.APPEND or target.on_rerun or model.is_view:
        return model
    grows = not model.batching and model.contract.begin and not model.contract.end
    skips_applied = model.state and model.state.mode in (None, StateMode.DISCOVER) and not grows
    if not (target.truncate_table or target.recreate_table or skips_applied):
        log.warning(
            "%s appends, so whatever runs again is added again. Use STATE_MODE=discover or "
            'another write mode, or accept it with Target(on_rerun="append").',
            model.name,
        )
    return evolve(model, target=evolve(target, on_rerun="append"))


def _as_run(declared: Model, request: Request, now: datetime, state_disabled: bool) -> Model:
    # With no suffix asked for, a declared one does not apply: that is how production runs.
    target, state = evolve(declared.target, schema_suffix=""), declared.state
    if state_disabled:
        target, state = evolve(target, staging=None), None
    model = evolve(declared, target=target, state=state and evolve(state, mode=request.state_mode))
    if request.interval_override and request.state_mode is not StateMode.TORCH:
        _check_chunk_may_change(model, request.interval_override)
    return appending_on_rerun(with_overrides(model, request, now, weekly_appendix=True))


def _check_chunk_may_change(model: Model, chunk: str) -> None:
    if not (model.stateful and model.batching and model.batching.time.is_fixed):
        return
    if not parse_cron(chunk).same_ticks(parse_cron(model.batching.time.chunk)):
        raise SettingsError(
            f"{model.name} keeps its state by the chunk {model.batching.time.chunk!r}, so "
            f"INTERVAL_OVERRIDE={chunk!r} cannot apply. Set STATE_MODE=torch to load it all "
            "again, or declare flexibility=ChunkFlex() to mix chunks."
        )
