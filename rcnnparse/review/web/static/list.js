// The list of sentences. Only the rows in sight exist, so its length does not matter.

import { call } from "./api.js";
import { byId, counted, make, percent } from "./dom.js";

const ROW_HEIGHT = 46;
const SPARE_ROWS = 6;
const DOUBTFUL = 0.9;

export let keys = [];
/** The search that `keys` answer. The box may be ahead of it. */
export let query = "";
/** Tells this search and filter from the others. */
export let name = "";
/** Whether the server was still weighing sentences when it gave this order. */
export let isProvisional = false;
const box = byId("list");
let current = null;
let drawings = 0;

/** How many rows a page key moves by. */
export const page = () => Math.max(1, Math.floor(box.clientHeight / ROW_HEIGHT) - 1);

export const holdsCurrent = () => keys.includes(current);

export function showsCurrent() {
  const top = keys.indexOf(current) * ROW_HEIGHT - box.scrollTop;
  return holdsCurrent() && top > -ROW_HEIGHT && top < box.clientHeight;
}

/** A search that the server cannot read finds nothing, and its refusal says why. */
export async function load() {
  const [typed, order, show] = ["search", "order", "show"].map((id) => byId(id).value.trim());
  try {
    ({ keys, isProvisional } = await call("keys", { query: typed, order, show }));
    [query, name] = [typed, `${show} ${typed}`];
  } catch (error) {
    if (error.kind === "InputError") keys = [];
    draw();
    throw error;
  }
}

/** The key `step` places from the current one, or as far as the list goes. */
export function neighbour(step) {
  const place = keys.indexOf(current);
  const wanted = place < 0 && Number.isFinite(step) ? 0 : place + step;
  return keys[Math.max(0, Math.min(wanted, keys.length - 1))];
}

/** After sentences were split or joined. The first keeps its key and its place. */
export function replace([first, ...gone], newKeys) {
  keys = keys.filter((key) => !gone.includes(key));
  keys = keys.flatMap((key) => (key === first ? newKeys : key));
}

/** Scrolls to a sentence, which becomes the current one. */
export function reveal(key = current) {
  current = key;
  const top = keys.indexOf(current) * ROW_HEIGHT;
  resize();
  if (top >= 0) {
    const least = top + 2 * ROW_HEIGHT - box.clientHeight;
    box.scrollTop = Math.min(top, Math.max(box.scrollTop, least));
  }
  draw();
}

export async function draw() {
  resize();
  const first = Math.max(0, Math.floor(box.scrollTop / ROW_HEIGHT) - SPARE_ROWS);
  const inSight = keys.slice(first, first + page() + 2 * SPARE_ROWS);
  const drawing = ++drawings;
  // The alarm reports any failure.
  const rows = await call("rows", { keys: inSight, query }).catch(() => null);
  if (!rows || drawing !== drawings) return;
  byId("rows").replaceChildren(...rows.map((each, index) => row(each, first + index)));
  const isPart = byId("search").value || byId("show").value;
  byId("found").textContent = isPart ? `${counted(keys.length)} found` : "";
}

function resize() {
  byId("rows").style.height = `${keys.length * ROW_HEIGHT}px`;
}

function row({ key, place, text: [before, hit, after], rightToLeft, status, rank }, index) {
  const title = "The chance that its most doubtful arc or tag is right";
  const style = rank < DOUBTFUL ? "doubtful" : "quiet";
  let mark = make("span", { class: style, title }, rank === null ? "" : percent(rank));
  if (status === "accepted") mark = make("span", { class: "accepted" }, "✓ accepted");
  if (rank < 0) mark = make("span", { class: "failed" }, "not valid");
  const label = status === "edited" || (status && rank < 0) ? `${place} · ${status}` : `${place}`;
  const element = make("div",
    { class: "row", role: "option", "data-key": key, "aria-selected": String(key === current) },
    make("div", { class: "bar" }, make("span", { class: "quiet" }, label), mark),
    make("p", { dir: rightToLeft ? "rtl" : "ltr" }, before, hit && make("mark", {}, hit), after));
  element.style.top = `${index * ROW_HEIGHT}px`;
  element.style.height = `${ROW_HEIGHT}px`;
  return element;
}

box.addEventListener("scroll", draw);
