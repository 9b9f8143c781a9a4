// Ties the keyboard and the mouse to the editor.

import { byId, make, typeInto } from "./dom.js";
import { Editor } from "./editor.js";
import * as picker from "./picker.js";

const DRAG_PIXELS = 6;
const PAUSE_MS = 150; // after typing or resizing
const POLL_MS = 500;

const editor = new Editor();
const forward = () => (editor.sentence.rightToLeft ? -1 : 1);
const pick = (field) => () => editor.pick(field);
const edit = (action, value) => () => editor.edit(action, value);

// Each command's keys, its line of help, and what it does.
const COMMANDS = {
  left: [["ArrowLeft"], "the word to the left", () => editor.select(editor.word - forward())],
  right: [["ArrowRight"], "the word to the right", () => editor.select(editor.word + forward())],
  previous: [["ArrowUp"], "previous sentence", () => editor.open(editor.list.neighbour(-1))],
  next: [["ArrowDown"], "next sentence", () => editor.open(editor.list.neighbour(1))],
  doubt: [["d"], "next doubtful word", () => editor.selectNextDoubt()],
  goTo: [["g"], "go to a word", () => editor.pickWord()],
  confirm: [[" "], "pin this arc; on to the next doubt", () => editor.confirm()],
  accept: [["Enter"], "accept; on to the next sentence", () => editor.accept()],
  head: [["h"], "head (or just type its number)", pick("head")],
  root: [["r"], "make it the root", edit("head", "0")],
  label: [["l"], "label", pick("label")],
  tree: [["a"], "another tree", () => editor.pickTree()],
  upos: [["t"], "UPOS", pick("upos")],
  xpos: [["x"], "XPOS", pick("xpos")],
  lemma: [["m"], "lemma", pick("lemma")],
  feats: [["f"], "features", pick("feats")],
  unpin: [["u"], "unpin the word", edit("unpin")],
  reopen: [["Shift+Enter"], "take back an acceptance", edit("reopen")],
  splitWord: [["s"], "split the word", () => editor.pickSplit()],
  joinWord: [["j"], "join it to the next word", edit("join-word")],
  splitSentence: [["S"], "start a new sentence here", edit("split-sentence")],
  joinSentence: [["J"], "join the next sentence", edit("join-sentence")],
  undo: [["z", "Ctrl+z"], "undo", () => editor.reverse("undo")],
  redo: [["y", "Ctrl+y", "Ctrl+Z"], "redo", () => editor.reverse("redo")],
  reparse: [["p"], "re-parsing on or off", () => byId("reparse").click()],
  wrap: [["w"], "rows or one line", () => byId("wrap").click()],
  search: [["/"], "search", () => { byId("search").focus(); byId("search").select(); }],
  order: [["o"], "by doubt or in file order", switchOrder],
  remedy: [["!"], "do what a message offers", () => document.querySelector(".remedy")?.click()],
  help: [["?"], "this help", () => byId("help").showModal()],
};
const BY_KEY = new Map(
  Object.values(COMMANDS).flatMap(([keys, , act]) => keys.map((key) => [key, act])));

function switchOrder() {
  byId("order").selectedIndex ^= 1;
  return editor.relist({ stay: false });
}

// The keyboard. Keys that come while an action is under way wait their turn, so none is lost.

const typedAhead = [];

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
  return /^[0-9]$/.test(name) ? () => editor.pick("head", { typed: name }) : BY_KEY.get(name);
}

/** Whether the key was used. */
function press(event, replayed = false) {
  if (picker.isOpen()) return picker.press(event, replayed);
  if (document.activeElement === byId("search")) return pressInSearch(event, replayed);
  const action = actionOf(event);
  if (action) editor.run(action);
  return Boolean(action);
}

function pressInSearch({ key }, replayed) {
  const box = byId("search");
  if (key === "Enter" || key === "Escape") {
    box.blur();
    search.hurry();
    return true;
  }
  if (replayed && typeInto(box, key)) search.start();
  return false;
}

editor.whenIdle = () => {
  while (typedAhead.length && !editor.isBusy) press(typedAhead.shift(), true);
};
// What was typed ahead assumed that the action would succeed.
editor.whenRefused = () => typedAhead.splice(0);

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  editor.touched = true;
  if (event.isComposing || event.altKey || byId("help").open) return;
  if (target.matches("#search")) {
    if (press(event)) event.preventDefault();
  } else if (target.matches("select")) {
    if (key === "Escape") target.blur();
  } else if (target.matches("button, [type=checkbox]") && (key === "Enter" || key === " ")) {
    // the control's own
  } else if (event.repeat && !picker.isOpen() && !key.startsWith("Arrow")) {
    if (actionOf(event)) event.preventDefault(); // a key held too long must not accept unseen trees
  } else if (!editor.isBusy || picker.isOpen()) {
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
  editor.run(() => {
    editor.select(word);
    return action();
  });
}

document.addEventListener("pointerdown", () => { editor.touched = true; });

document.addEventListener("click", ({ target, detail }) => {
  const command = target.closest("[data-command]")?.dataset.command;
  if (command) editor.run(COMMANDS[command][2]);
  // Or Enter and Space would press the control again, in place of accepting and confirming.
  if (detail) target.closest("button, label")?.blur();
  if (detail && document.activeElement.type === "checkbox") document.activeElement.blur();
});

function clickWord({ target, shiftKey }) {
  const word = wordAt(target);
  if (!word) return;
  if (shiftKey) editor.run(edit("head", String(word)));
  else if (target.closest(".arc")) act(word, () => editor.pick("label", { anchor: target }));
  else act(word, target.matches(".tag") ? pick("upos") : undefined);
}
byId("drawing").addEventListener("click", clickWord);
byId("text").addEventListener("click", clickWord);

byId("drawing").addEventListener("dblclick", ({ target }) => {
  if (target.matches(".form")) act(wordAt(target), () => editor.pickSplit());
});

byId("words").addEventListener("click", ({ target }) => {
  const anchor = target.closest("[data-field]");
  const field = anchor?.dataset.field;
  if (target.matches(".pin")) act(wordAt(target), edit("unpin", field));
  else act(wordAt(target), field && (() => editor.pick(field, { anchor })));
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

function drop({ type, clientX, clientY }) {
  const under = document.elementFromPoint(clientX, clientY)?.closest(".word, .token, #root-target");
  const head = type === "pointerup" && document.body.matches(".dragging") ? wordAt(under) : NaN;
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
    if (timer !== null) editor.run(action);
    clearTimeout(timer);
    timer = null;
  }
  function start() {
    clearTimeout(timer);
    timer = setTimeout(hurry, PAUSE_MS);
  }
  return { start, hurry };
}

const search = afterPause(() => editor.relist({ stay: false }));
byId("search").addEventListener("input", search.start);
byId("order").addEventListener("change", () => {
  byId("order").blur();
  editor.run(() => editor.relist({ stay: false }));
});
byId("wrap").addEventListener("change", () => editor.run(() => editor.redraw()));
addEventListener("resize", afterPause(() => picker.isOpen() || editor.redraw()).start);

/** The order is settled once the server has weighed every sentence. */
async function followWeighing() {
  while (editor.list.unweighed) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    await editor.list.draw();
  }
  editor.run(() => editor.relist({ stay: editor.touched }));
}

const shownKey = (key) =>
  ({ " ": "Space", ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓" })[key] ?? key;
byId("keys").append(...Object.values(COMMANDS).flatMap(([[key], help]) =>
  [make("dt", {}, shownKey(key)), make("dd", {}, help)]));

editor.run(async () => {
  await editor.start();
  if (editor.list.unweighed) followWeighing();
});
