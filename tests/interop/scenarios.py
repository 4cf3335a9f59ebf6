"""Seeded projects and runs that steer clear of the cases in test_differences.py."""

import random

from tests.interop.products import step

# Each chunk with its ticks, oldest first. The last is the newest before `products.NOW`.
TICKS = {
    "@daily": [f"2024-06-{day:02}" for day in range(9, 16)],
    "@weekly": ["2024-05-05", "2024-05-12", "2024-05-19", "2024-05-26", "2024-06-02", "2024-06-09"],
    "@monthly": [f"2024-{month:02}-01" for month in range(1, 7)],
    "0 */12 * * *": [f"2024-06-{day}T{hour}:00" for day in (13, 14, 15) for hour in ("00", "12")],
}
# No clock changes here: bollhav leaves the grid at those, which test_together.py is about.
OFFSETS = {"UTC": "+00:00", "Asia/Kolkata": "+05:30", "America/Phoenix": "-07:00"}
NAMES = [
    "orders",
    "Order_Lines",
    "köp",
    "daily-HTTPReport2",
    "a_very_long_name_that_goes_on_and_on_and_on",
]
TAG_SWITCHES = ["unpascal_name_for_tags", "unsnake_schema_for_tags", "catalog_add_to_tags"]


def scenario(seed):
    """Two or three runs of one project, starting from an empty database."""
    pick = random.Random(seed)
    chunk = pick.choice(list(TICKS))
    zone = pick.choice(list(OFFSETS)) if chunk[0] == "@" else "UTC"
    ticks, schema = TICKS[chunk], pick.choice(["lake", "sales_mart"])
    models, with_state = [], pick.choice([0, 0.8, 0.8, 1, 1])
    for name in pick.sample(NAMES, pick.randint(1, 3)):
        models.append(_model(pick, name, schema, chunk, zone, pick.random() < with_state, models))
    environment = pick.choice([{}, {}, {"USE_SCHEMA_SUFFIX": "true", "SCHEMA_SUFFIX": "dev"}])
    if not any(model.get("on") for model in models) and pick.random() < 0.4:
        environment |= {"USE_TABLE_SUFFIX": "true", "TABLE_SUFFIX": "v2"}
    runs = [_run(pick, [_spelled(tick, zone) for tick in ticks]) for _ in range(pick.randint(2, 3))]
    # Every upstream is registered before a run leaves it out.
    runs[0].pop("TAGS", None)
    if not with_state and chunk != "@monthly" and runs[0].keys() & {"RUN_SINCE", "LATEST_ENABLED"}:
        runs[0]["LOOKBACK_OVERRIDE"] = "1"
    return [
        step(*models, afresh=not number, **environment, **run) for number, run in enumerate(runs)
    ]


def _spelled(tick, zone):
    return f"{tick if 'T' in tick else tick + 'T00:00'}{OFFSETS[zone]}"


def _model(pick, name, schema, chunk, zone, stateful, earlier):
    ticks = TICKS[chunk]
    shape = pick.choice(["batched"] * 4 + ["one-shot", "timeless", "view"])
    spec = {
        "name": name,
        "schema": schema,
        "zone": zone,
        "stateful": stateful,
        "files": pick.choice([[], ["vendor.csv"]]),
        "tagging": {switch: pick.random() < 0.5 for switch in TAG_SWITCHES},
        "own_tags": pick.sample(["x", "y"], pick.randint(1, 2)),
    }
    if shape == "view":
        spec["view"] = True
    else:
        modes = ["APPEND", "UPSERT_NO_DELETE", *["RECREATE_PARTITION"] * (shape != "timeless")]
        spec["write_mode"] = pick.choice(modes)
    if shape == "timeless" and not spec["stateful"]:
        spec["truncate"] = pick.random() < 0.5
    if shape == "one-shot":
        spec |= {"begin": ticks[0], "end": ticks[-1]}
    if shape == "batched":
        spec |= {"begin": ticks[0], "chunk": chunk, "flexible": pick.random() < 0.3}
        spec["staged"] = spec["stateful"] and pick.random() < 0.3
    if spec.get("write_mode") == "UPSERT_NO_DELETE":
        spec["key"] = pick.choice(["unique", *["primary_key"] * spec.get("staged", False)])
    upstreams = [model for model in earlier if model["stateful"]]
    if upstreams and spec["stateful"]:
        spec["on"] = _gate(pick, pick.choice(upstreams), spec)
    return spec


def _gate(pick, upstream, spec):
    levels = ["EXISTS", "WHOLE"]
    if "begin" in upstream:
        levels += ["ENCAPSULATE", *["THROUGH"] * ("chunk" in upstream)]
    if "chunk" in upstream and "chunk" in spec and not upstream["flexible"]:
        levels += ["EXACT"]
    return {f"demo.{upstream['schema']}.{upstream['name']}": pick.choice(levels)}


def _run(pick, ticks):
    run = {"STATE_MODE": pick.choice(["discover", "discover", "bulldozer", None, "torch"])}
    first = pick.randrange(1, len(ticks) - 1)
    window = {"RUN_SINCE": ticks[first], "RUN_UNTIL": pick.choice(ticks[first + 1 :])}
    latest = {"LATEST_ENABLED": "true", "BACKFILL_ENABLED": None}
    choices = [{}, window, window, {"RUN_SINCE": ticks[first]}]
    run |= pick.choice(choices + [latest] * (run["STATE_MODE"] != "torch"))
    if pick.random() < 0.4:
        run["TAGS"] = pick.choice(["[x]", "[x|y & all]", "[r:x][y]", "[all & not:x]", "not:[y]"])
    return run
