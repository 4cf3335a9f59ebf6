// The page's state: which models, which time, which view.

import { followTheme } from "./airflow.js";
import { get, latestOnly } from "./api.js";
import { loadCells } from "./cells.js";
import { byId, fill, h } from "./dom.js";
import { drawNodeState, showLineage } from "./lineage.js";
import { closePanel, showSelection } from "./panel.js";
import { Selection } from "./selection.js";
import { drawAxis, drawCells, drawRows, isOnScreen } from "./timeline.js";
import { STATES, badge, counted, iso, number, span, totals } from "./words.js";

const [HOUR, DAY] = [3_600_000, 86_400_000];
const [REFRESH_EVERY, WATCH_A_RERUN_FOR] = [10_000, 300_000];
const grid = byId("grid");
const [nextListing, nextCells] = [latestOnly(), latestOnly()];

let listing = { models: [], never_run: [] };
let zoomed = null; // A window, or null for all that there is.
let only = null; // Show only the models that have an interval in this state.
let watchUntil = 0;

const selection = new Selection({
  onChange: () => showSelection(selection),
  onEnter: () => {
    showSelection(selection);
    byId("panel").focus();
  },
  onZoom: ({ since, until }) => since != null && zoomTo({ since, until }, Math.max(until - since, length() / 8)),
});

const shownWindow = () => zoomed ?? { since: listing.since, until: listing.until };
const length = () => shownWindow().until - shownWindow().since;
const sameModel = (a, b) => a?.store === b?.store && a?.name === b?.name;

function report(text) {
  const problems = byId("problems");
  if (![...problems.children].some((each) => each.textContent === text)) problems.append(h("p", { class: "problem" }, text));
}

async function refresh() {
  const signal = nextListing();
  nextCells();
  grid.ariaBusy = "true";
  try {
    const fresh = await get("models", { tags: byId("tags").value }, signal);
    const known = listing.models;
    const unchanged = fresh.models.length === known.length && fresh.models.every((model, at) => sameModel(model, known[at]));
    listing = unchanged ? { ...fresh, models: known.map((model, at) => Object.assign(model, fresh.models[at])) } : fresh;
    if (!unchanged) {
      closePanel();
      drawRows(listing.models);
    }
    fill(byId("problems"));
    fill(byId("known-tags"), listing.tags.map((tag) => h("option", { value: tag })));
    listing.problems.forEach(report);
    await Promise.all([draw(), byId("lineage").hidden || showLineage(listing.models, signal)]);
  } catch (error) {
    if (signal.aborted) return;
    fill(byId("problems"));
    report(error.message);
    fill(byId("notice"));
    grid.ariaBusy = "false";
  }
}

async function draw() {
  const signal = nextCells();
  const room = listing.models[0]?.track.clientWidth || innerWidth * 0.7;
  const view = { ...shownWindow(), zone: listing.zone, columns: Math.min(200, Math.max(24, Math.round(room / 7))) };
  const onError = (error) => signal.aborted || report(error.message);
  const onLoaded = (models) => {
    const focused = grid.contains(document.activeElement);
    for (const model of models) drawCells(model, view);
    models.forEach(drawNodeState);
    summarise();
    selection.mark(focused && !grid.contains(document.activeElement));
  };
  const onAxis = (axis) => {
    drawAxis(axis, view);
    fill(byId("window"), `${span(view.since, view.until, view.zone, length() >= 3 * DAY)}, by ${axis.unit}`);
  };
  grid.ariaBusy = "true";
  byId("timeline").classList.toggle("empty", !listing.models.length);
  summarise();
  await Promise.all([
    get("axis", { ...view, since: iso(view.since), until: iso(view.until) }, signal).then(onAxis, onError),
    loadCells(listing.models, view, { signal, isOnScreen, onLoaded, onError }),
  ]);
  if (!signal.aborted) grid.ariaBusy = "false";
}

function summarise() {
  const rows = listing.models.map((model) => ({ model, counts: totals(model.cells ?? []) }));
  totals(rows).forEach((count, at) => {
    const button = legend[at];
    fill(button, badge(STATES[at], [h("b", {}, number(count)), ` ${STATES[at]}`]));
    button.ariaPressed = String(only === STATES[at]);
    button.classList.toggle("none", !count);
  });
  for (const { model, counts } of rows) model.row.hidden = only !== null && !counts[STATES.indexOf(only)];
  fill(byId("notice"), notice(rows.some(({ model }) => !model.row.hidden)));
}

function notice(anyShown) {
  const { models, never_run: neverRun, problems } = listing;
  if (neverRun.length) {
    const names = neverRun.slice(0, 12).join(", ") + (neverRun.length > 12 ? ", …" : "");
    return `No state for ${counted(neverRun.length, "model")} that never ran or keep none: ${names}`;
  }
  if (anyShown || problems?.length) return null;
  if (models.length) return `No interval in this window is ${only}.`;
  if (byId("tags").value) return "No model has these tags.";
  return "No models yet. They appear here once a DAG from build_dags has run.";
}

function zoomTo(around, wanted) {
  const size = Math.round(Math.min(Math.max(wanted, HOUR), 100 * 365 * DAY));
  const centred = Math.round((around.since + around.until - size) / 2);
  const since = Math.max(Math.min(centred, listing.until - size), Math.min(listing.since, listing.until - size));
  zoomed = { since, until: since + size };
  draw();
}

function zoomTarget(fallback) {
  return selection.model && selection.range.since != null ? selection.range : fallback;
}

function pan(direction) {
  const shift = (direction * length()) / 2;
  zoomTo({ since: shownWindow().since + shift, until: shownWindow().until + shift }, length());
}

const moves = {
  "+": () => zoomTo(zoomTarget(shownWindow()), length() / 3),
  "-": () => zoomTo(shownWindow(), length() * 3),
  "[": () => pan(-1),
  "]": () => pan(1),
};

function show(view) {
  closePanel();
  for (const name of ["timeline", "lineage"]) {
    byId(name).hidden = name !== view;
    byId(`show-${name}`).ariaPressed = String(name === view);
  }
  byId("zoom").inert = view !== "timeline";
  if (view === "lineage") {
    zoomed = null; // A node shows the state of its whole model.
    refresh();
  }
}

const legend = STATES.map((state) => {
  const toggle = () => {
    only = only === state ? null : state;
    summarise();
    selection.mark();
  };
  return h("button", { title: `Show only models with ${state} intervals`, onclick: toggle });
});
fill(byId("legend"), legend.toReversed());

byId("zoom").addEventListener("click", ({ target: { dataset } }) => {
  if (!listing.models.length) return;
  const end = { since: shownWindow().until - dataset.days * DAY, until: shownWindow().until };
  if (dataset.key) moves[dataset.key]();
  else if (dataset.days) zoomTo(zoomTarget(end), dataset.days * DAY);
  else if (dataset.days === "") {
    zoomed = null;
    draw();
  }
});
grid.addEventListener("keydown", (event) => event.ctrlKey || event.metaKey || moves[event.key]?.());
addEventListener("keydown", (event) => event.key === "Escape" && !byId("rerun").open && closePanel());
byId("panel").addEventListener("close", () => {
  if (byId("lineage").hidden) selection.mark(document.activeElement !== byId("tags"));
  else byId("lineage").querySelector("[aria-pressed='true']")?.focus();
  selection.clear();
});
byId("show-timeline").addEventListener("click", () => show("timeline"));
byId("show-lineage").addEventListener("click", () => show("lineage"));
byId("tags").addEventListener("change", refresh);
byId("tags").addEventListener("input", (event) => event.target.value || refresh());
byId("refresh").addEventListener("click", async () => {
  await refresh();
  if (selection.model) showSelection(selection);
});
byId("rerun").addEventListener("triggered", () => {
  watchUntil = Date.now() + WATCH_A_RERUN_FOR;
});
byId("rerun").addEventListener("close", () => Date.now() < watchUntil && closePanel());
setInterval(() => {
  const active = Date.now() < watchUntil || grid.querySelector(".running");
  if (active && !document.hidden && byId("lineage").hidden && grid.ariaBusy === "false") refresh();
}, REFRESH_EVERY);

followTheme();
refresh();
