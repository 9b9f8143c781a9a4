// Which sentence and word are on the page, and the ways to another. Nothing here changes the file.

import { hooks } from "./actions.js";
import { call, caller } from "./api.js";
import { byId, counted } from "./dom.js";
import * as list from "./list.js";
import { memory } from "./memory.js";
import * as picker from "./picker.js";
import * as view from "./view.js";

export let sentence = null;
export let word = 1;
/** The tags, labels and features to choose from. */
export let choices = {};
/** A key or a click before this time cannot have been meant for the tree on the page. */
export let seenAt = 0;
export const markSeen = (delay = 0) => { seenAt = performance.now() + delay; };

/** Takes the review over, loads it anew, and returns to the place that this tab was at. */
export async function start() {
  const review = await call("start");
  caller.revision = review.revision;
  choices = review.choices;
  document.title = `${review.file} · rcnnparse review`;
  byId("file").textContent = review.file;
  view.showProgress(review.progress);
  view.showSaved("");
  view.alarm("");
  await list.load().finally(() => open(memory.place ?? { key: list.keys[0] }));
}

/** `key` names the sentence, or else `place`, its number in the file. */
export async function open({ key, place, word: wanted }) {
  const onTop = list.isProvisional && byId("order").value === "doubt";
  const asked = { key, place, width: view.width(), query: list.query, keep_on_top: onTop };
  const next = await call("sentence", asked);
  show(next, wanted || next.found[0] || next.faults[0]?.word || byDoubt(next)[0] || 1);
  view.introduce(next);
}

export async function step(rows) {
  const key = list.neighbour(rows);
  if (key === undefined || key === sentence.key) list.reveal();
  else await open({ key });
}

export async function goTo(place) {
  await open({ place });
  if (list.holdsCurrent()) return;
  byId("search").value = byId("show").value = "";
  await list.load();
  await open({ place });
}

/** After the search, the filter or the order has changed. Each list has a place of its own. */
export async function relist() {
  const [left, oldQuery] = [memory.place, list.query];
  await list.load();
  if (!list.keys.length) {
    list.reveal();
    return view.refuse("No sentence is found.");
  }
  const isNewSearch = list.query && list.query !== oldQuery;
  const places = isNewSearch ? [] : [memory.places[list.name], left];
  await open(places.find((each) => list.keys.includes(each?.key)) ?? { key: list.keys[0] });
  if (oldQuery && !list.query && left.key !== sentence.key) {
    const back = view.remedy(`Go to sentence ${counted(left.place)}`, () => open(left));
    view.say("The search is cleared.", back);
  }
}

export function show(next, selected) {
  picker.close();
  const others = next.words.filter((_, index) => index + 1 !== selected);
  const hasMoved = others.some(({ was }) => "head" in was || "label" in was);
  if (next.key !== sentence?.key || hasMoved) markSeen();
  sentence = next;
  list.reveal(sentence.key);
  view.showSentence(sentence, reparses());
  select(selected);
}

export function select(number) {
  word = Math.max(1, Math.min(number, sentence.words.length));
  memory.place = { key: sentence.key, place: sentence.place, word };
  if (list.holdsCurrent()) memory.places[list.name] = memory.place;
  view.showSelection(sentence, word);
  hooks.whenSelected();
}

/** The next in order of doubt, so that pressing again goes through them all. */
export function selectNextDoubt() {
  const doubts = byDoubt(sentence);
  if (doubts.length) select(doubts[(doubts.indexOf(word) + 1) % doubts.length]);
}

/** Whether a correction to this sentence has the rest of it parsed again. */
export const reparses = () =>
  sentence.status !== "accepted" && memory.reparse[sentence.byParser ? "parser" : "people"];

/** Turned on for a parser's tree, it stays off for people's. */
export function setReparses(wanted) {
  memory.reparse = { parser: wanted, people: wanted && !sentence.byParser };
}

/** The doubtful words that nobody has checked, least sure first. */
export function byDoubt({ words }) {
  const least = ({ chance, dispute }) => Math.min(chance, dispute?.chance ?? 1);
  return [...words.keys()]
    .filter((index) => words[index].doubtful || words[index].dispute)
    .sort((a, b) => least(words[a]) - least(words[b]))
    .map((index) => index + 1);
}
