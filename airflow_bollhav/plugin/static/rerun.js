// Show what a rerun would do, then trigger it as the user.

import { link } from "./airflow.js";
import { get, latestOnly, trigger } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { counted, iso, number, spanIn } from "./words.js";

const dialog = byId("rerun");
const nextRequest = latestOnly();
const MODES = { auto: "Only what is missing or stale", bulldozer: "Everything in the range" };
const LISTED = 8;
const problem = (text) => h("p", { class: "problem", role: "alert" }, text);
const close = (text) => h("button", { onclick: () => dialog.close() }, text);

export function openRerun(model, range, firstMode) {
  const body = h("div", { "aria-live": "polite" });
  const query = { store: model.store, model: model.name, since: iso(range.since), until: iso(range.until) };
  const preview = async (mode) => {
    const signal = nextRequest();
    fill(body, h("p", { class: "quiet" }, "Planning…"));
    try {
      const plan = await get("preview", { ...query, mode }, signal);
      fill(body, drawPlan(plan), drawTrigger(plan));
    } catch (error) {
      if (!signal.aborted) fill(body, problem(error.message), h("footer", {}, close("Close")));
    }
  };
  const choice = ([mode, text]) => {
    const attributes = { type: "radio", name: "mode", checked: mode === firstMode, onchange: () => preview(mode) };
    return h("label", {}, h("input", attributes), text);
  };
  fill(
    dialog,
    h("h2", { id: "rerun-title" }, `Rerun ${model.name}`),
    range.since != null && h("p", { class: "quiet" }, spanIn(model, range)),
    h("div", { class: "modes", role: "radiogroup", "aria-label": "What to load" }, Object.entries(MODES).map(choice)),
    body,
  );
  dialog.showModal();
  preview(firstMode);
}

const line = (left, right) => h("li", {}, h("span", {}, left), h("span", { class: "quiet" }, right));

function drawPlan(plan) {
  if (plan.refusal) return problem(plan.refusal);
  const leg = (each) =>
    line(each.label, [
      each.count > 1 && `${number(each.count)} × `,
      each.blocked ? `waits for ${each.waits_for.join(", ")}` : each.reason,
    ]);
  const unlisted = plan.intervals.slice(LISTED).reduce((total, each) => total + each.count, 0);
  const waiting = plan.blocked > 0 ? `, ${number(plan.blocked)} will wait` : "";
  return [
    h("h3", {}, plan.runs + plan.blocked > 0 ? `${counted(plan.runs, "interval")} will run${waiting}` : "Nothing to run"),
    h("ul", {}, plan.intervals.slice(0, LISTED).map(leg), unlisted > 0 && line(`and ${number(unlisted)} more`)),
    plan.wipes && problem("This model empties its table on each run. Only this range will be left."),
    plan.notes.map((note) => h("p", {}, note)),
    plan.cascade.length + plan.hidden > 0 && [
      h("h3", {}, "Then stale, until their next run"),
      h(
        "ul",
        {},
        plan.cascade.map((each) => line(each.model, counted(each.count, "interval"))),
        plan.hidden > 0 && line(`${counted(plan.hidden, "model")} that you have no access to`),
      ),
    ],
  ];
}

function obstacle(plan, usable) {
  if (!plan.dags.length) return "No DAG holds this model, so run it where it is scheduled.";
  if (!plan.dags.some((dag) => dag.allowed)) return "You may not trigger this model's DAG.";
  return !usable.length && "No tag tells this model from the others in its DAG. Give it one of its own.";
}

function drawTrigger(plan) {
  const usable = plan.dags.filter((dag) => dag.allowed && dag.conf).sort((a, b) => a.paused - b.paused);
  const reason = obstacle(plan, usable);
  if (reason) return [h("p", { class: "note" }, reason), h("footer", {}, close("Close"))];
  if (!(plan.runs + plan.blocked)) return h("footer", {}, close("Close"));

  const [note, outcome] = [h("div"), h("div")];
  const options = usable.map((dag) => h("option", {}, dag.dag_id));
  const list = h("select", { "aria-label": "DAG", onchange: () => explain() }, options);
  const chosen = () => usable[list.selectedIndex];
  const explain = () =>
    fill(note, chosen().paused && h("p", { class: "note" }, "This DAG is paused. The run starts once it is unpaused."));
  const start = async () => {
    button.disabled = true;
    try {
      const run = await trigger(chosen().dag_id, chosen().conf);
      const done = close("Close");
      const queued = h("p", { role: "status" }, "The run is queued. ", link("Open it", ["dags", run.dag_id, "runs", run.dag_run_id]));
      footer.replaceChildren(queued, done);
      dialog.querySelector(".modes").inert = true;
      done.focus();
      dialog.dispatchEvent(new Event("triggered"));
    } catch (error) {
      fill(outcome, problem(error.message));
      button.disabled = false;
    }
  };
  const button = h("button", { class: "primary", onclick: start }, "Trigger");
  const footer = h("footer", {}, list, close("Cancel"), button);
  explain();
  return [note, outcome, footer];
}
