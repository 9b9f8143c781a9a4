// The list of sentences. Only the rows in sight exist, so its length does not matter.
// Its order is fixed when it is loaded: a sentence does not jump away as it is corrected.

import { call } from "./api.js";
import { byId, make, percent } from "./dom.js";

const ROW_HEIGHT = 46;
const SPARE_ROWS = 6;
const DOUBTFUL = 0.9;

export class SentenceList {
  keys = [];
  current = null;
  /** How many sentences the server had still to weigh, when last asked. */
  unweighed = 0;
  #drawings = 0;

  constructor(open) {
    this.open = open;
    byId("list").addEventListener("scroll", () => this.draw());
  }

  get query() {
    return byId("search").value;
  }

  async load() {
    const found = await call("keys", { query: this.query, order: byId("order").value });
    ({ keys: this.keys, unweighed: this.unweighed } = found);
  }

  /** The key `step` places from the current one, or undefined. */
  neighbour(step) {
    const place = this.keys.indexOf(this.current);
    return this.keys[place < 0 ? 0 : place + step];
  }

  /** After sentences were split or joined. The first keeps its key and its place. */
  replace(oldKeys, newKeys) {
    const gone = oldKeys.slice(1);
    this.keys = this.keys
      .filter((key) => !gone.includes(key))
      .flatMap((key) => (key === oldKeys[0] ? newKeys : key));
  }

  /** Scrolls to the current sentence. */
  reveal() {
    const list = byId("list");
    const top = this.keys.indexOf(this.current) * ROW_HEIGHT;
    this.#resize();
    if (top >= 0) {
      const least = top + 2 * ROW_HEIGHT - list.clientHeight;
      list.scrollTop = Math.min(top, Math.max(list.scrollTop, least));
    }
    this.draw();
  }

  async draw() {
    this.#resize();
    const list = byId("list");
    const first = Math.max(0, Math.floor(list.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
    const count = Math.ceil(list.clientHeight / ROW_HEIGHT) + 2 * SPARE_ROWS;
    const keys = this.keys.slice(first, first + count);
    const drawing = ++this.#drawings;
    // The next action will report a server that has gone.
    const answer = await call("rows", { keys }).catch(() => null);
    if (!answer || drawing !== this.#drawings) return;
    this.unweighed = answer.unweighed;
    const rows = answer.rows.map((row) => this.#row(row, first + keys.indexOf(row.key)));
    byId("rows").replaceChildren(...rows);
    byId("found").textContent = this.unweighed
      ? `weighing ${this.unweighed.toLocaleString("en")}…`
      : this.query.trim() && `${this.keys.length.toLocaleString("en")} found`;
  }

  #resize() {
    byId("rows").style.height = `${this.keys.length * ROW_HEIGHT}px`;
  }

  #row({ key, place, text, status, chance }, index) {
    let mark = make("span", { class: "accepted" }, "✓ accepted");
    if (status !== "accepted") {
      const style = chance !== null && chance < DOUBTFUL ? "doubtful" : "quiet";
      const title = "The chance that its most doubtful arc is right";
      mark = make("span", { class: style, title }, chance === null ? "" : percent(chance));
    }
    const name = status === "edited" ? `${place} · edited` : `${place}`;
    const attributes = {
      class: "row",
      role: "option",
      "aria-selected": String(key === this.current),
      pointerdown: () => this.open(key),
    };
    const row = make("div", attributes,
      make("div", { class: "bar" }, make("span", { class: "quiet" }, name), mark),
      make("p", { dir: "auto" }, text));
    row.style.top = `${index * ROW_HEIGHT}px`;
    row.style.height = `${ROW_HEIGHT}px`;
    return row;
  }
}
