// Lays choices before the reviewer: in the picker, and in the panels beside the table.

import { run } from "./actions.js";
import { call } from "./api.js";
import { byId, choice, TITLES, wordName } from "./dom.js";
import { edit } from "./editor.js";
import * as options from "./options.js";
import * as picker from "./picker.js";
import { choices, goTo, select, sentence, word } from "./reader.js";
import * as view from "./view.js";

const HEADS_SHOWN = 4;

const headChances = () => call("heads", { key: sentence.key, word });
const treeChoices = () => call("trees", { key: sentence.key, width: view.width() });
const take = ({ action, value }) => run(() => edit(action, value));
const afterPaint = (action) => requestAnimationFrame(() => setTimeout(action));
let offeredFor = null;

/** Opens the picker on a field of the selected word. `typed` is its first character. */
export async function field(name, { anchor, typed } = {}) {
  const { [name]: current, upos } = sentence.words[word - 1];
  const request = { title: `${TITLES[name]} of ${wordName(sentence, word)}`, anchor };
  if (name === "head") {
    const offered = options.heads(sentence, word, await headChances());
    pick({ ...request, options: offered, value: typed, append: true });
  } else if (name === "feats") {
    const offered = options.features(choices.feats[upos] ?? []);
    const value = current === "_" ? "" : `${current}|`; // so that typing starts a new feature
    pick({ ...request, options: offered, value, append: true });
  } else if (name === "lemma") {
    pick({ ...request, options: options.anyText(name), value: current });
  } else {
    pick({ ...request, options: options.names(name, choices[name], current) });
  }
}

export const otherWord = () => pick({
  title: "Go to a word, by its number or its first letters",
  options: options.words(sentence),
  chosen: ({ value }) => select(value),
});

export const otherSentence = () => pick({
  title: "Go to a sentence, by its number in the file",
  anchor: byId("name"),
  options: options.places(byId("progress").max),
  chosen: ({ value }) => run(() => goTo(value)),
});

export function split() {
  const { form } = sentence.words[word - 1];
  const title = "Split: choose a cut, or type the parts";
  pick({ title, options: options.splits(form), value: form });
}

export async function tree() {
  const trees = await treeChoices();
  if (!trees.length) return view.say("The pins leave no other tree.");
  pick({
    title: "Other trees",
    anchor: byId("message"),
    options: (typed) => trees.filter(({ text }) => text.includes(typed)),
    shown: (option) => view.showPreview(option?.drawing),
  });
}

function pick(request) {
  const anchor = request.anchor?.isConnected ? request.anchor : view.wordElement(word);
  picker.open({ chosen: take, ...request, anchor });
}

export function fillPanels() {
  fill("heads", async () =>
    options.headChoices(sentence, word, await headChances()).slice(0, HEADS_SHOWN));
  if (sentence !== offeredFor) fill("trees", treeChoices);
  offeredFor = sentence;
}

/** Once the tree is on the screen, unless the panel is outdated by then. */
function fill(panel, findChoices) {
  const asked = { sentence, word };
  const isCurrent = () => sentence === asked.sentence && (panel === "trees" || word === asked.word);
  byId(panel).inert = true;
  afterPaint(async () => {
    const found = isCurrent() ? await findChoices().catch(() => []) : [];
    if (!isCurrent()) return;
    const lines = found.map((option) => choice(option, {
      click: () => take(option),
      // A line that appears under a resting pointer has not been pointed at.
      mousemove: ({ movementX, movementY }) =>
        (movementX || movementY) && view.showPreview(option.drawing),
      mouseleave: () => view.showPreview(undefined),
    }));
    byId(panel).replaceChildren(...lines);
    byId(panel).inert = false;
  });
}
