// The side panel: what a selection holds, and why.

import { logLink } from "./airflow.js";
import { get, latestOnly } from "./api.js";
import { byId, facts, fill, h, table } from "./dom.js";
import { openRerun } from "./rerun.js";
import { STATES, badge, counted, iso, moment, number, spanIn, totals, worst } from "./words.js";

const panel = byId("panel");
const nextRequest = latestOnly();
const seconds = (value) => value != null && `${value.toFixed(value < 10 ? 2 : 0)} s`;
const problem = (error) => h("p", { class: "problem", role: "alert" }, error.message);

export function openPanel(title, subtitle, ...content) {
  const close = h("button", { class: "close", "aria-label": "Close", onclick: closePanel }, "✕");
  const heading = h("div", {}, h("h2", {}, title), subtitle && h("p", { class: "quiet" }, subtitle));
  fill(panel, h("div", { class: "heading" }, heading, close), content);
  panel.hidden = false;
  return nextRequest();
}

export function closePanel() {
  if (panel.hidden) return;
  nextRequest();
  panel.hidden = true;
  panel.dispatchEvent(new Event("close"));
}

export async function showSelection(selection) {
  const { model, range, cells } = selection;
  const counts = totals(cells);
  const body = h("div", {}, h("p", { class: "quiet" }, "Loading…"));
  const mode = worst(counts) === "applied" ? "bulldozer" : "auto";
  const rerun = h("button", { class: "primary", onclick: () => openRerun(model, range, mode) }, "Rerun…");
  const badges = STATES.map((state, at) => counts[at] > 0 && badge(state, `${number(counts[at])} ${state}`));
  const subtitle = range.since == null ? `The whole ${model.kind}` : spanIn(model, range);
  const signal = openPanel(model.name, subtitle, h("div", { class: "actions" }, h("div", {}, badges), rerun), body);
  const about = { store: model.store, model: model.name };
  try {
    const found = await get("intervals", { ...about, since: iso(range.since), until: iso(range.until) }, signal);
    const detail = h("div", { class: "detail" });
    const explain = async (since) => {
      const step = await get("why", { ...about, at: iso(since) }, signal);
      fill(detail, drawStep(step, model.zone));
    };
    const choose = (since) => explain(since).catch((error) => fill(detail, problem(error)));
    await explain(found.intervals[0]?.since ?? range.since);
    fill(body, found.intervals.length > 1 && drawIntervals(found, choose), detail);
  } catch (error) {
    if (!signal.aborted) fill(body, problem(error));
  }
}

function drawIntervals(found, choose) {
  const option = ({ since, label, state }) => h("option", { value: since }, `${label}: ${state}`);
  const list = h("select", { onchange: () => choose(Number(list.value)) }, found.intervals.map(option));
  return [
    facts([
      ["Rows", found.rows != null && number(found.rows)],
      ["Load time", seconds(found.seconds)],
      ["Warnings", found.warned > 0 && `in ${counted(found.warned, "interval")}`],
    ]),
    h("label", { class: "pick" }, h("h3", {}, "Intervals, the worst first"), list),
  ];
}

function drawStep(step, zone, upstream = false) {
  const name = [upstream && h("b", {}, step.model), step.label && h("span", {}, step.label)];
  return h(
    "div",
    { class: upstream ? "step upstream" : "step" },
    upstream && h("div", { class: "title" }, name, step.state && badge(step.state)),
    step.summary && h("p", {}, step.summary),
    facts([
      ["Rows", step.rows != null && number(step.rows)],
      ["Load time", seconds(step.seconds)],
      ["Landed", step.applied_at && moment(step.applied_at, zone)],
      ["Failed", step.error && moment(step.error.at, zone)],
      ["Airflow", step.origin && logLink(step.origin)],
    ]),
    step.error && drawError(step.error, step.checks.length > 0),
    step.checks.length > 0 && [h("h3", {}, "Checks"), h("ul", { class: "checks" }, step.checks.map(drawCheck))],
    step.waits_for.map((each) => drawStep(each, zone, true)),
  );
}

function drawError(error, byChecks) {
  // The checks below tell the rest of a failed check's message.
  const message = byChecks ? error.message.split("\n")[0] : error.message;
  return [
    h("pre", { class: "error" }, h("b", {}, error.type), "\n", message),
    error.traceback && h("details", {}, h("summary", {}, "Traceback"), h("pre", { tabindex: 0 }, error.traceback)),
  ];
}

function drawCheck(check) {
  const verdict = check.passed ? "pass" : check.severity === "warn" ? "warn" : "fail";
  const rows = check.rows ?? [];
  const isChecked = (name) => check.name.split(/[(), ]+/).includes(name);
  const columns = Object.keys(rows[0] ?? {}).sort((a, b) => isChecked(b) - isChecked(a));
  return h(
    "li",
    {},
    h("span", { class: `verdict ${verdict}` }, verdict),
    h(
      "div",
      {},
      h("code", {}, check.name),
      !check.passed && h("p", {}, check.details),
      rows.length > 0 && table(columns, rows.map((row) => columns.map((name) => String(row[name])))),
    ),
  );
}
