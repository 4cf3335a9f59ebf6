// Choose cells of one model, with the pointer or the keyboard.

import { byId } from "./dom.js";
import { spanIn, tally } from "./words.js";

const grid = byId("grid");
const modelOf = (element) => element.closest(".row").model;
const middle = (cell) => (cell.since + cell.until) / 2;

export class Selection {
  model = null;
  #anchor = null;
  #head = null;
  #dragging = false;
  #clicked = false;

  constructor({ onChange, onEnter, onZoom }) {
    this.onChange = onChange;
    const onCell = (type, handle) =>
      grid.addEventListener(type, (event) => {
        const element = event.target.closest(".cell");
        if (element) handle(modelOf(element), element.cell, event);
      });
    // The first click opens the panel, so the second may land on another cell, or on none.
    addEventListener("mousedown", (event) => {
      if (event.detail === 2 && this.#clicked) onZoom(this.range);
      this.#clicked = event.detail === 1 && Boolean(event.target.closest(".cell"));
    });
    onCell("mousedown", (model, cell, event) => {
      event.preventDefault();
      if (event.button || event.detail === 2) return;
      this.#dragging = true;
      this.#move(model, cell, event.shiftKey);
    });
    onCell("mouseover", (model, cell) => {
      describe(model, cell);
      if (this.#dragging && model === this.model) this.#move(model, cell, true);
    });
    onCell("focusin", describe);
    onCell("keydown", (model, cell, event) => {
      if (event.key === "Enter" || event.key === " ") {
        if (!this.cells.includes(cell)) this.#move(model, cell, false);
        onEnter();
      } else if (!this.#step(model, cell, event)) return;
      event.preventDefault();
    });
    addEventListener("mouseup", () => {
      if (this.#dragging) onChange();
      this.#dragging = false;
    });
  }

  // The selection is kept as time, so that it outlasts a refresh or a zoom.
  get range() {
    const ends = [this.#anchor, this.#head];
    if (ends.some((cell) => cell?.since == null)) return { since: null, until: null };
    return {
      since: Math.min(...ends.map((cell) => cell.since)),
      until: Math.max(...ends.map((cell) => cell.until)),
    };
  }

  get cells() {
    const { since, until } = this.range;
    const inside = (cell) => since == null || (cell.since < until && cell.until > since);
    return this.model?.cells?.filter(inside) ?? [];
  }

  clear() {
    this.model = null;
    this.mark();
  }

  // Show the selection, and keep exactly one cell in the tab order.
  mark(takeFocus = false) {
    const chosen = this.cells;
    const stop = grid.querySelector("[tabindex='0']");
    for (const element of grid.querySelectorAll("[aria-selected]")) element.removeAttribute("aria-selected");
    for (const cell of chosen) cell.element.ariaSelected = "true";
    grid.querySelector(".row.chosen")?.classList.remove("chosen");
    this.model?.row.classList.add("chosen");
    const head = chosen.length > 0 && nearest(chosen, this.#head).element;
    const next = head || (stop?.closest(".row:not([hidden])") ? stop : grid.querySelector(".row:not([hidden]) .cell"));
    if (stop) stop.tabIndex = -1;
    if (next) next.tabIndex = 0;
    if (takeFocus) next?.focus();
  }

  #move(model, cell, extend) {
    if (!(extend && model === this.model)) this.#anchor = cell;
    [this.model, this.#head] = [model, cell];
    this.mark(true);
  }

  #step(model, cell, event) {
    const [cells, at] = [model.cells, model.cells.indexOf(cell)];
    const along = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: cells.length - 1 }[event.key];
    const across = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (along !== undefined) {
      if (event.shiftKey && !this.cells.includes(cell)) this.#move(model, cell, false);
      this.#move(model, cells[along] ?? cell, event.shiftKey);
    } else if (across) {
      const rows = [...grid.children].filter((row) => !row.hidden && row.model.cells?.length);
      const other = rows[rows.indexOf(model.row) + across]?.model ?? model;
      this.#move(other, nearest(other.cells, cell), false);
    } else return false;
    this.onChange();
    return true;
  }
}

function nearest(cells, to) {
  const distance = (cell) => Math.abs(middle(cell) - middle(to));
  return cells.reduce((best, cell) => (distance(cell) < distance(best) ? cell : best));
}

// Only once a cell is pointed at or focused: there can be tens of thousands.
function describe(model, cell) {
  const text = `${spanIn(model, cell)}: ${tally(cell.counts)}`;
  cell.element.title = text;
  cell.element.ariaLabel = `${model.name}, ${text}`;
}
