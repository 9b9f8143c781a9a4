// Shows a sentence: its heading, its drawing and its table. Nothing here calls the server.

import { byId, isolated, make, percent, update, wordName } from "./dom.js";

const FIELDS = ["head", "label", "upos", "xpos", "lemma", "feats"];
const MOST_TOLD = 4;

export const wordElement = (number) =>
  byId("drawing").querySelector(`.word[data-word="${number}"]`);

/** The drawing is the server's, which has escaped all text. It is parsed as XML, not as HTML. */
const parsed = (drawing) =>
  new DOMParser().parseFromString(drawing, "image/svg+xml").documentElement;

let foreseen = null;

/** The tree that a change will give, while it is being saved. */
export function showForeseen({ drawing, heads }, number) {
  showPreview(undefined);
  const svg = parsed(drawing);
  for (const [word, style] of [[number, "selected"], [heads[number - 1], "head"]]) {
    for (const each of svg.querySelectorAll(`[data-word="${word}"]`)) each.classList.add(style);
  }
  byId("drawing").replaceChildren(svg);
  foreseen = drawing;
}

export function showSentence(sentence) {
  const direction = sentence.rightToLeft ? "rtl" : "ltr";
  const isAccepted = sentence.status === "accepted";
  const hasOwnId = !["", String(sentence.place)].includes(sentence.id);
  const id = hasOwnId ? ` · ${isolated(sentence.id)}` : "";
  byId("name").textContent = `Sentence ${sentence.place}${id}`;
  byId("status").textContent = isAccepted ? "✓ accepted" : sentence.status;
  byId("status").className = isAccepted ? "accepted" : "quiet";
  byId("reopen").hidden = !isAccepted;
  update(byId("text"), sentence.tokens.flatMap((token) => inText(sentence, token)));
  byId("text").dir = byId("canvas").dir = direction;

  showPreview(undefined);
  if (sentence.drawing !== foreseen) byId("drawing").replaceChildren(parsed(sentence.drawing));
  foreseen = null;
  sentence.words.forEach(({ was }, index) => {
    if ("upos" in was) wordElement(index + 1).classList.add("moved");
  });
  for (const number of sentence.found ?? []) wordElement(number).classList.add("found");
  update(byId("words"), sentence.words.map((_, index) => row(sentence, index + 1)));
}

export function showSelection(sentence, number) {
  const mark = (selector, style) => {
    for (const old of document.querySelectorAll(`main .${style}`)) old.classList.remove(style);
    for (const each of document.querySelectorAll(selector)) each.classList.add(style);
  };
  const everywhere = (word) =>
    `#text [data-word="${tokenOver(sentence, word)?.[0]}"],
     :is(#drawing, #words) [data-word="${word}"]`;
  mark(everywhere(number), "selected");
  mark(everywhere(sentence.words[number - 1].head), "head");
  byId("selected").textContent = sentence.words[number - 1].form;
  for (const element of document.querySelectorAll("main .selected:not(.arc)")) {
    element.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}

/** Another tree, in the drawing's place. */
export function showPreview(drawing) {
  byId("preview").replaceChildren(...(drawing ? [parsed(drawing)] : []));
  byId("preview").hidden = !drawing;
  byId("canvas").classList.toggle("previewing", Boolean(drawing));
}

export function showProgress({ total, accepted, canUndo, canRedo }) {
  Object.assign(byId("progress"), { max: total, value: accepted });
  const counts = [accepted, total].map((count) => count.toLocaleString("en"));
  byId("counts").textContent = `${counts.join(" of ")} accepted`;
  byId("undo").disabled = !canUndo;
  byId("redo").disabled = !canRedo;
}

export function showSaved(text, failed = false) {
  byId("saved").textContent = text;
  byId("saved").classList.toggle("failed", failed);
}

/** `remedy` is {text, act}. */
export function say(text, { refused = false, remedy } = {}) {
  byId("message").replaceChildren(text, ...button(remedy));
  byId("message").classList.toggle("refused", refused);
}

/** Stays until a save succeeds. */
export function alarm(text, remedy) {
  byId("alarm").replaceChildren(text, ...button(remedy));
  byId("alarm").hidden = !text;
}

/** The other words that a change moved, in a sentence. */
export function moves(sentence, corrected) {
  const told = sentence.words.flatMap((word, index) => {
    const fields = Object.keys(word.was);
    if (index + 1 === corrected || !fields.length) return [];
    const news = fields.map((field) =>
      (field === "head" ? `→ ${wordName(sentence, word.head)}` : isolated(word[field])));
    return `${wordName(sentence, index + 1)} ${news.join(" ")}`;
  });
  const more = told.length > MOST_TOLD ? `, and ${told.length - MOST_TOLD} more` : "";
  return told.length ? `Also changed: ${told.slice(0, MOST_TOLD).join("; ")}${more}.` : "";
}

function button(remedy) {
  if (!remedy) return [];
  const attributes = { class: "remedy", click: remedy.act };
  return [make("button", attributes, `${remedy.text} `, make("kbd", {}, "!"))];
}

const tokenOver = (sentence, number) =>
  sentence.tokens.find(([first, last]) => first <= number && number <= last);

/** The running text is also the map of a sentence whose drawing does not fit the screen. */
function inText(sentence, [first, last, form, isSpaced]) {
  const isDoubtful = sentence.words.slice(first - 1, last).some(({ doubtful }) => doubtful);
  const attributes = { class: isDoubtful ? "token unsure" : "token", "data-word": first };
  return [make("span", attributes, form), new Text(isSpaced ? " " : "")];
}

function row(sentence, number) {
  const word = sentence.words[number - 1];
  const shown = (field, value) => (field === "head" ? wordName(sentence, value) : isolated(value));
  const cells = FIELDS.map((field) => {
    const cell = make("td", { "data-field": field }, shown(field, word[field]));
    if (word.pins.includes(field)) {
      cell.classList.add("pinned");
      const title = "Pinned. Click to unpin.";
      cell.append(make("button", { class: "pin", title, tabindex: -1 }, "●"));
    }
    if (field in word.was) {
      cell.classList.add("moved");
      cell.append(make("del", {}, shown(field, word.was[field])));
    }
    return cell;
  });
  const sure = make("td", { class: word.doubtful ? "doubtful" : "quiet" }, percent(word.chance));
  cells.splice(2, 0, sure);
  const form = make("td", {}, isolated(word.form));
  const [first, last, token] = tokenOver(sentence, number);
  if (first < last) form.append(make("span", { class: "quiet" }, ` in ${isolated(token)}`));
  return make("tr", { "data-word": number }, make("td", {}, String(number)), form, ...cells);
}
