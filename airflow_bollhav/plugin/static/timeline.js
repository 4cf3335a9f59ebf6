// Draw models against time.

import { byId, fill, h } from "./dom.js";
import { STATES, number, sum, tally, totals, worst } from "./words.js";

const percent = (share) => `${(share * 100).toFixed(3)}%`;
const place = (view, time) => Math.min(1, Math.max(0, (time - view.since) / (view.until - view.since)));

export function nameOf(model) {
  const cut = model.name.lastIndexOf(".") + 1;
  return [h("span", { class: "quiet" }, model.name.slice(0, cut)), model.name.slice(cut)];
}

export function drawAxis(axis, view) {
  const tick = ([time, text]) => h("span", { style: { left: percent(place(view, time)) } }, text);
  fill(byId("axis"), h("div", { class: "quiet" }, view.zone), h("div", { class: "ticks" }, axis.ticks.map(tick)));
}

export function drawRows(models) {
  for (const model of models) {
    model.track = h("div", { class: "track", role: "presentation" });
    model.total = h("div", { class: "total", role: "gridcell" });
    const title = `${model.name} (${model.kind})`;
    const name = h("div", { class: "name", role: "rowheader", title }, nameOf(model));
    model.row = h("div", { class: "row", role: "row", "data-model": model.name }, name, model.track, model.total);
    model.row.model = model;
  }
  fill(byId("grid"), models.map((model) => model.row));
}

export function drawCells(model, view) {
  model.axisZone = view.zone;
  fill(model.track, model.cells.map((cell) => drawCell(model, cell, view)));
  const counts = totals(model.cells);
  const state = worst(counts);
  model.total.className = `total ${state}-text`;
  model.total.title = tally(counts);
  fill(model.total, state && `${number(counts[STATES.indexOf(state)])} ${state}`);
}

// A cell of several states shows the worst, over what is applied. One bad hour must not vanish.
function drawCell(model, cell, view) {
  const [left, right] = cell.since == null ? [0, 1] : [place(view, cell.since), place(view, cell.until)];
  const element = document.createElement("div");
  const [state, applied] = [worst(cell.counts), cell.counts.at(-1)];
  element.className = `cell ${state}${cell.since == null ? " whole" : ""}`;
  element.role = "gridcell";
  element.style.left = percent(left);
  element.style.width = percent(right - left);
  if (applied && state !== "applied") {
    element.classList.add("mixed");
    element.style.setProperty("--share", percent(0.45 * Math.max(0.4, applied / sum(cell.counts))));
  }
  if (cell.since == null) element.append(h("span", {}, `whole ${model.kind}`));
  element.cell = cell;
  cell.element = element;
  return element;
}

export function isOnScreen(model) {
  const { top, bottom } = model.row.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}
