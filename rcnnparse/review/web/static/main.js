// Ties the keyboard and the mouse to the editor.

import { hooks, isBusy, run } from "./actions.js";
import * as choose from "./chooser.js";
import { byId, make, typeInto } from "./dom.js";
import * as editor from "./editor.js";
import * as list from "./list.js";
import { memory } from "./memory.js";
import * as picker from "./picker.js";
import * as reader from "./reader.js";
import { showPreview } from "./view.js";

const DRAG_PIXELS = 6;
const PAUSE_MS = 150; // after typing or resizing
const WATCH_MS = 500;

const forward = () => (reader.sentence.rightToLeft ? -1 : 1);
const pick = (field) => () => choose.field(field);
const step = (rows) => () => reader.step(rows);
const edit = (action, value) => () => editor.edit(action, value);

// Each command's keys, its line of help, and what it does with the key or the click.
const COMMANDS = {
  left: [["ArrowLeft"], "the word to the left", () => reader.select(reader.word - forward())],
  right: [["ArrowRight"], "the word to the right", () => reader.select(reader.word + forward())],
  previous: [["ArrowUp"], "previous sentence", step(-1)],
  next: [["ArrowDown"], "next sentence", step(1)],
  pageUp: [["PageUp"], "a page up the list", () => reader.step(-list.page())],
  pageDown: [["PageDown"], "a page down", () => reader.step(list.page())],
  first: [["Home"], "the first in the list", step(-Infinity)],
  last: [["End"], "the last", step(Infinity)],
  number: [["n"], "go to a sentence by number", choose.otherSentence],
  doubt: [["d"], "next doubtful word", reader.selectNextDoubt],
  goTo: [["g"], "go to a word", choose.otherWord],
  confirm: [[" "], "pin this arc; on to the next doubt", editor.confirm],
  accept: [["Enter"], "accept; on to the next sentence", editor.accept],
  head: [["h"], "head (or just type its number)", pick("head")],
  root: [["r"], "make it the root", edit("head", "0")],
  label: [["l"], "label", pick("label")],
  tree: [["a"], "another tree", choose.tree],
  upos: [["t"], "UPOS", pick("upos")],
  xpos: [["x"], "XPOS", pick("xpos")],
  lemma: [["m"], "lemma", pick("lemma")],
  feats: [["f"], "features", pick("feats")],
  unpin: [["u"], "unpin the word", edit("unpin")],
  reopen: [["Shift+Enter"], "take back an acceptance", edit("reopen")],
  splitWord: [["s"], "split the word", choose.split],
  joinWord: [["j"], "join it to the next word", edit("join-word")],
  splitSentence: [["S"], "start a new sentence here", edit("split-sentence")],
  joinSentence: [["J"], "join the next sentence", edit("join-sentence")],
  undo: [["z", "Ctrl+z"], "undo", () => editor.reverse(false)],
  redo: [["y", "Ctrl+y", "Ctrl+Z"], "redo", () => editor.reverse(true)],
  reparse: [["p"], "re-parsing on or off", () => byId("reparse").click()],
  wrap: [["w"], "rows or one line", () => byId("wrap").click()],
  search: [["/"], "search", () => { byId("search").focus(); byId("search").select(); }],
  order: [["o"], "by doubt or in file order", turn("order")],
  show: [["e"], "all, open, edited or accepted", turn("show")],
  remedy: [["!"], "do what a message offers", () => document.querySelector(".remedy")?.click()],
  help: [["?"], "this help", () => byId("help").showModal()],
};
const BY_KEY = new Map(
  Object.values(COMMANDS).flatMap(([keys, , act]) => keys.map((key) => [key, act])));

function turn(id) {
  return () => {
    byId(id).selectedIndex = (byId(id).selectedIndex + 1) % byId(id).length;
    return reader.relist();
  };
}

// The keyboard. Keys that come while an action is under way wait their turn, so none is lost.

const typedAhead = [];
// Elsewhere, Enter after a search goes to the next hit. Here it must not accept one by habit.
let followsSearch = false;

function keyName(event) {
  const { code, shiftKey, ctrlKey, metaKey } = event;
  let { key } = event;
  // On a Korean, Hebrew or Russian layout, a letter counts by its place.
  const isForeign = /^Key/.test(code) && !/^[ -~]$/.test(key);
  if (isForeign) key = code[3];
  if (key.length === 1 && (isForeign || event.getModifierState("CapsLock"))) {
    key = shiftKey ? key.toUpperCase() : key.toLowerCase();
  }
  if (ctrlKey || metaKey) return `Ctrl+${key}`;
  return shiftKey && key === "Enter" ? "Shift+Enter" : key;
}

function actionOf(event) {
  const name = keyName(event);
  return /^[0-9]$/.test(name) ? () => choose.field("head", { typed: name }) : BY_KEY.get(name);
}

/** Whether the key was used. */
function press(event, replayed = false) {
  if (picker.isOpen()) return picker.press(event, replayed);
  if (document.activeElement === byId("search")) return pressInSearch(event, replayed);
  const action = actionOf(event);
  const cause = { type: event.type, timeStamp: event.timeStamp, followsSearch };
  if (action) run(() => action(cause));
  followsSearch = false;
  return Boolean(action);
}

function pressInSearch({ key }, replayed) {
  const box = byId("search");
  if (key === "Enter" || key === "Escape") {
    followsSearch = key === "Enter";
    box.blur();
    search.hurry();
    return true;
  }
  if (replayed && typeInto(box, key)) search.start();
  return false;
}

hooks.whenSelected = choose.fillPanels;
hooks.whenIdle = () => {
  while (typedAhead.length && !isBusy()) press(typedAhead.shift(), true);
};
hooks.whenRefused = (error, action) => {
  typedAhead.splice(0); // which assumed that the action would succeed
  return editor.explain(error, action);
};

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (key === "Escape") {
    showPreview(undefined);
    drop(event);
  }
  if (event.isComposing || event.altKey || byId("help").open) return;
  if (target.matches("#search")) {
    if (press(event)) event.preventDefault();
  } else if (target.matches("select")) {
    if (key === "Escape") target.blur();
  } else if (target.matches("button, [type=checkbox]") && (key === "Enter" || key === " ")) {
    // the control's own
  } else if (event.repeat && !picker.isOpen() && !/^(Arrow|Page)/.test(key)) {
    if (actionOf(event)) event.preventDefault(); // a key held too long must not accept unseen trees
  } else if (!isBusy() || picker.isOpen()) {
    if (press(event)) event.preventDefault();
  } else if (actionOf(event) || /^(.|Escape|Backspace)$/u.test(keyName(event))) {
    event.preventDefault();
    if (!event.repeat) typedAhead.push(event);
  }
});

// The mouse.

const wordAt = (element) => Number(element?.closest("[data-word]")?.dataset.word ?? NaN);
let drag = null;

function act(word, action = () => {}) {
  run(() => {
    reader.select(word);
    return action();
  });
}

document.addEventListener("pointerdown", () => { followsSearch = false; });

// A double click acts once: its second click would fall on a sentence that has since changed.
document.addEventListener("click", (event) => {
  if (event.detail < 2 || event.target.closest("[data-repeats], label")) return;
  event.stopPropagation();
  event.target.closest("button")?.blur();
}, { capture: true });

document.addEventListener("click", (event) => {
  const { target, detail } = event;
  const command = target.closest("[data-command]")?.dataset.command;
  if (command) run(() => COMMANDS[command][2](event));
  // Or Enter and Space would press the control again, in place of accepting and confirming.
  if (detail) target.closest("button, label")?.blur();
  if (detail && document.activeElement.type === "checkbox") document.activeElement.blur();
});

function clickWord({ target, shiftKey }) {
  const word = wordAt(target);
  if (!word) return;
  if (shiftKey) run(edit("head", String(word)));
  else if (target.closest(".arc")) act(word, () => choose.field("label", { anchor: target }));
  else act(word, target.matches(".tag") ? pick("upos") : undefined);
}
byId("drawing").addEventListener("click", clickWord);
byId("text").addEventListener("click", clickWord);

byId("rows").addEventListener("pointerdown", ({ target }) => {
  const key = Number(target.closest(".row")?.dataset.key);
  if (key) run(() => reader.open({ key }));
});

byId("drawing").addEventListener("dblclick", ({ target }) => {
  if (target.matches(".form")) act(wordAt(target), choose.split);
});

byId("words").addEventListener("click", ({ target }) => {
  const anchor = target.closest("[data-field]");
  const field = anchor?.dataset.field;
  if (target.matches(".pin")) act(wordAt(target), edit("unpin", field));
  else act(wordAt(target), field && (() => choose.field(field, { anchor })));
});

byId("drawing").addEventListener("pointerdown", ({ target, button, clientX, clientY }) => {
  if (button === 0 && wordAt(target)) drag = { word: wordAt(target), x1: clientX, y1: clientY };
});

document.addEventListener("pointermove", ({ clientX: x2, clientY: y2 }) => {
  if (!drag || Math.hypot(x2 - drag.x1, y2 - drag.y1) < DRAG_PIXELS) return;
  document.body.classList.add("dragging");
  for (const [name, value] of Object.entries({ x1: drag.x1, y1: drag.y1, x2, y2 })) {
    byId("band").firstElementChild.setAttribute(name, value);
  }
});

/** Any event but the release of the pointer cancels the drag. */
function drop({ type, clientX, clientY }) {
  const isDropped = type === "pointerup" && document.body.matches(".dragging");
  const under = isDropped ? document.elementFromPoint(clientX, clientY) : null;
  const head = wordAt(under?.closest(".word, .token, #root-target"));
  if (head >= 0 && head !== drag.word) act(drag.word, edit("head", String(head)));
  drag = null;
  document.body.classList.remove("dragging");
}
document.addEventListener("pointerup", drop);
document.addEventListener("pointercancel", drop);

// The other controls.

function afterPause(action) {
  let timer = null;
  function hurry() {
    if (timer !== null) run(action);
    clearTimeout(timer);
    timer = null;
  }
  function start() {
    clearTimeout(timer);
    timer = setTimeout(hurry, PAUSE_MS);
  }
  return { start, hurry };
}

const search = afterPause(reader.relist);
byId("search").addEventListener("input", search.start);
for (const select of [byId("order"), byId("show")]) {
  select.addEventListener("change", () => {
    select.blur();
    run(reader.relist);
  });
}
const redraw = () => reader.open(memory.place);
byId("wrap").addEventListener("change", () => run(redraw));
addEventListener("resize", afterPause(() => picker.isOpen() || redraw()).start);
byId("reparse").addEventListener("change", ({ target }) => reader.setReparses(target.checked));
byId("renew").addEventListener("click", () => run(edit("renew")));
byId("decline").addEventListener("click", () => byId("offer").classList.add("declined"));

const shownKey = (key) =>
  ({ " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" })[key] ?? key;
byId("keys").append(...Object.values(COMMANDS).flatMap(([[key], help]) =>
  [make("dt", {}, shownKey(key)), make("dd", {}, help)]));

const watch = () => editor.watch().finally(() => setTimeout(watch, WATCH_MS));
run(() => reader.start().finally(watch));
