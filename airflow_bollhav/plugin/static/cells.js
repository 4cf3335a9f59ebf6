// Load every model's cells. Telling stale from applied costs most, so rows on screen get it first.

import { post } from "./api.js";
import { iso } from "./words.js";

const BATCH = 12;

export async function loadCells(models, view, { signal, isOnScreen, onLoaded, onError }) {
  const exact = new Set();
  const failed = new Set();

  async function loadStore(store, some, stale) {
    const names = some.map((model) => model.name);
    const window = { ...view, since: iso(view.since), until: iso(view.until) };
    try {
      const rows = await post("cells", { ...window, store, models: names, stale }, signal);
      const news = some.filter((model) => !exact.has(model));
      for (const model of news) {
        model.cells = rows[model.name].map(([since, until, ...counts]) => ({ since, until, counts }));
        if (stale) exact.add(model);
        model.checkedBefore ||= stale;
      }
      onLoaded(news);
    } catch (error) {
      if (!signal.aborted) onError(error);
      failed.add(store);
    }
  }

  function load(some, stale) {
    const stores = [...Map.groupBy(some, (model) => model.store)];
    return Promise.all(stores.map(([store, own]) => loadStore(store, own, stale)));
  }

  // The server remembers what it has checked, and a redraw must not flash stale cells as applied.
  const firstPass = (some) =>
    Promise.all([true, false].map((stale) => load(some.filter((model) => Boolean(model.checkedBefore) === stale), stale)));
  const shown = models.filter(isOnScreen);
  const waiting = () =>
    models.filter((model) => model.can_be_stale && !exact.has(model) && !failed.has(model.store));
  await firstPass(shown);
  await Promise.all([
    load(waiting().filter(isOnScreen), true),
    firstPass(models.filter((model) => !shown.includes(model))),
  ]);
  for (let rest = waiting(); rest.length && !signal.aborted; rest = waiting()) {
    const visible = rest.filter(isOnScreen);
    await load((visible.length ? visible : rest).slice(0, BATCH), true);
  }
}
