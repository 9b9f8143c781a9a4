// Shows a sentence: its heading, its drawing and its table. Nothing here calls the server.

import { run } from "./actions.js";
import { byId, counted, isolated, make, percent, TITLES, wordName } from "./dom.js";

const FIELDS = Object.keys(TITLES);
const LEAST_ZOOM = 0.6;
const CANVAS_MARGIN = 30; // its padding, and room for a scroll bar

export const width = () =>
  byId("wrap").checked ? byId("canvas").offsetWidth - CANVAS_MARGIN : null;

export const wordElement = (number) =>
  byId("drawing").querySelector(`.word[data-word="${number}"]`);

/** The drawing is the server's, which has escaped all text. It is parsed as XML, not as HTML. */
const parsed = (drawing) =>
  new DOMParser().parseFromString(drawing, "image/svg+xml").documentElement;

let previewed;

/** Smaller, if that lets the tallest arc be seen together with its word. */
function showDrawing(svg) {
  byId("drawing").replaceChildren(svg);
  const heights = [...svg.querySelectorAll(".label")].map((label) =>
    wordElement(label.parentNode.dataset.word).getBoundingClientRect().bottom
      - label.getBoundingClientRect().top);
  const fit = byId("canvas").clientHeight / (Math.max(0, ...heights) + 16);
  if (fit < 1) svg.style.zoom = Math.max(fit, LEAST_ZOOM);
}

export function showSentence(sentence, reparses) {
  const direction = sentence.rightToLeft ? "rtl" : "ltr";
  const isAccepted = sentence.status === "accepted";
  const hasOwnId = !["", String(sentence.place)].includes(sentence.id);
  const id = hasOwnId ? ` · ${isolated(sentence.id)}` : "";
  byId("name").textContent = `Sentence ${sentence.place}${id}`;
  byId("status").textContent = isAccepted ? "✓ accepted" : sentence.status;
  byId("status").className = isAccepted ? "accepted" : "quiet";
  byId("reopen").hidden = !isAccepted;
  Object.assign(byId("reparse"), { checked: reparses, disabled: isAccepted });
  byId("faults").textContent = `Not valid UD: ${sentence.faults.map((f) => f.message).join(" ")}`;
  byId("faults").hidden = !sentence.faults.length;
  byId("text").replaceChildren(...sentence.tokens.flatMap((token) => inText(sentence, token)));
  byId("text").dir = byId("canvas").dir = direction;

  showPreview(undefined);
  showDrawing(parsed(sentence.drawing));
  sentence.words.forEach(({ was, dispute }, index) => {
    const { classList } = wordElement(index + 1);
    classList.toggle("moved", "upos" in was);
    classList.toggle("disputed", Boolean(dispute));
    classList.toggle("found", sentence.found.includes(index + 1));
  });
  byId("words").replaceChildren(...sentence.words.map((_, index) => row(sentence, index + 1)));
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
  // The word comes after its label, and so wins if both cannot be seen.
  for (const element of document.querySelectorAll(".selected .label, .selected:not(.arc)")) {
    element.scrollIntoView({ block: "nearest", inline: "nearest" });
  }
}

/** Another tree, in the drawing's place. */
export function showPreview(drawing) {
  if (drawing === previewed) return;
  previewed = drawing;
  byId("preview").replaceChildren(...(drawing ? [parsed(drawing)] : []));
  byId("preview").hidden = byId("previewing").hidden = !drawing;
  byId("canvas").classList.toggle("previewing", Boolean(drawing));
}

export const isPreviewing = () => previewed !== undefined;

export function showProgress({ total, accepted, unweighed, renewable, canUndo, canRedo }) {
  Object.assign(byId("progress"), { max: total, value: accepted });
  byId("counts").textContent = `${counted(accepted)} of ${counted(total)} accepted`;
  byId("undo").disabled = !canUndo;
  byId("redo").disabled = !canRedo;
  byId("weighing").textContent = unweighed ? `weighing ${counted(unweighed)}…` : "";
  byId("renewable").textContent = `${counted(renewable)} sentence${renewable === 1 ? "" : "s"}`;
  byId("offer").hidden = !renewable;
}

/** What there is to check in a sentence that has just been opened. */
export function introduce({ words, byParser, status }) {
  const some = (count, what) => `${count || "No"} ${what}${count === 1 ? "" : "s"}.`;
  const disputes = words.filter(({ dispute }) => dispute).length;
  say([
    some(words.filter(({ doubtful }) => doubtful).length, "doubtful arc"),
    disputes && some(disputes, "disputed tag"),
    !byParser && status !== "accepted" && !byId("reparse").checked
      && "Re-parse is off: a person may have made this tree.",
  ].filter(Boolean).join(" "));
}

export function showSaved(text, failed = false) {
  byId("saved").textContent = text;
  byId("saved").classList.toggle("failed", failed);
}

/** A button for a message or the alarm. */
export const remedy = (text, action) =>
  make("button", { class: "remedy", click: () => run(action) }, `${text} `, make("kbd", {}, "!"));

export function say(text, button = "", isRefusal = false) {
  byId("message").replaceChildren(text, button);
  byId("message").classList.toggle("refused", isRefusal);
}

export const refuse = (text, button) => say(text, button, true);

export function alarm(text, button = "") {
  if (byId("alarm").firstChild?.data === text) return; // or its button would change under a click
  byId("alarm").replaceChildren(text, button);
  byId("alarm").hidden = !text;
}

const tokenOver = (sentence, number) =>
  sentence.tokens.find(([first, last]) => first <= number && number <= last);

/** The running text is also the map of a sentence whose drawing does not fit the screen. */
function inText(sentence, [first, last, form, isSpaced]) {
  const isDoubtful = sentence.words.slice(first - 1, last).some((w) => w.doubtful || w.dispute);
  const isFound = sentence.found.some((number) => first <= number && number <= last);
  const attributes = { class: isDoubtful ? "token unsure" : "token", "data-word": first };
  return [make(isFound ? "mark" : "span", attributes, form), isSpaced ? " " : ""];
}

function row(sentence, number) {
  const word = sentence.words[number - 1];
  // A long list of features may break after any bar.
  const broken = (text) =>
    text.split(/(?<=\|)/).flatMap((part) => [part, make("wbr")]).slice(0, -1);
  const cells = FIELDS.map((field) => {
    const text = field === "head" ? wordName(sentence, word.head) : isolated(word[field]);
    const cell = make("td", { "data-field": field, title: text }, ...broken(text));
    if (word.pins.includes(field)) {
      cell.classList.add("pinned");
      const title = "Pinned. Click to unpin.";
      cell.append(make("button", { class: "pin", title, tabindex: -1 }, "●"));
    }
    if (field in word.was) {
      cell.classList.add("moved");
      cell.append(make("del", {}, ...broken(word.was[field])));
    }
    if (field === "upos" && word.dispute) {
      const title = "The model's own choice";
      cell.append(make("span", { class: "doubtful", title }, ` or ${word.dispute.upos}?`));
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
