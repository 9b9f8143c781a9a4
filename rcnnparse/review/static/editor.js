// The page's state, and each thing that a reviewer can do. Actions run one at a time, in order.

import { call, Refusal } from "./api.js";
import { byId, choice, wordName } from "./dom.js";
import { SentenceList } from "./list.js";
import * as options from "./options.js";
import * as picker from "./picker.js";
import * as view from "./view.js";

const TITLES = {
  head: "Head", label: "Label", upos: "UPOS", xpos: "XPOS", lemma: "Lemma", feats: "Features",
};
const DONE = {
  accept: "Accepted.",
  reopen: "Reopened.",
  tree: "Took the other tree, and pinned the heads that differ.",
  unpin: "Unpinned.",
  "split-word": "Split the word.",
  "split-token": "Split the word.",
  "join-word": "Joined the words.",
  "split-sentence": "Split the sentence. Its second half is next in the list.",
  "join-sentence": "Joined the sentences.",
};
const FORESEEN = [...Object.keys(TITLES), "tree"]; // the edits that redraw the same words
const HEADS_SHOWN = 4;
const CANVAS_MARGIN = 30; // its padding, and room for a scroll bar

export class Editor {
  sentence = null;
  word = 1;
  /** Whether the reviewer has done anything yet. Until then the list may sort itself again. */
  touched = false;
  list = new SentenceList((key) => this.run(() => this.open(key)));
  whenIdle = () => {};
  whenRefused = () => {};
  #choices = {};
  #revision = 0;
  #queue = Promise.resolve();
  #waiting = 0;

  get isBusy() {
    return this.#waiting > 0;
  }

  run(action) {
    this.#waiting += 1;
    document.body.ariaBusy = "true";
    this.#queue = this.#queue
      .then(action)
      .catch((error) => this.#refused(error, action))
      .finally(() => {
        if (--this.#waiting === 0) this.whenIdle();
        document.body.ariaBusy = String(this.isBusy);
      });
  }

  async start(name = "start") {
    const place = this.sentence?.place;
    const { file, choices, progress } = await call(name);
    document.title = `${file} · rcnnparse review`;
    byId("file").textContent = file;
    this.#choices = choices;
    this.#progressed(progress);
    await this.list.load();
    // Sentences get new keys when the file is read again, so the old one is sought by its place.
    const inFile = place && (await call("keys", { query: "", order: "file" })).keys;
    await this.open(inFile?.[place - 1] ?? this.list.keys[0]);
  }

  /** After the search or the order changed. */
  async relist({ stay }) {
    await this.list.load();
    if (stay || !this.list.keys.length) this.list.reveal();
    else await this.open(this.list.keys[0]);
  }

  async open(key, word) {
    if (key === undefined) return;
    const sentence = await call("sentence", { key, width: this.#width(), query: this.list.query });
    this.#show(sentence, word ?? sentence.found[0] ?? mostDoubtful(sentence) ?? 1);
    const doubts = sentence.words.filter(({ doubtful }) => doubtful).length;
    if (sentence.fault) view.say(`${sentence.fault}. So these arcs are the parser's own.`);
    else view.say(`${doubts || "No"} doubtful arc${doubts === 1 ? "" : "s"}.`);
  }

  redraw() {
    return this.open(this.sentence?.key, this.word);
  }

  select(word) {
    this.word = Math.max(1, Math.min(word, this.sentence.words.length));
    view.showSelection(this.sentence, this.word);
    this.#offer("heads", async () => (await this.#headChoices()).slice(0, HEADS_SHOWN));
  }

  /** The next in order of doubt, so that pressing again goes through them all. */
  selectNextDoubt() {
    const doubts = byDoubt(this.sentence);
    if (doubts.length) this.select(doubts[(doubts.indexOf(this.word) + 1) % doubts.length]);
  }

  async edit(action, value = "", unpin = false) {
    const { key, version } = this.sentence;
    const { word } = this;
    const edit = { action, word, value, unpin, reparse: byId("reparse").checked };
    let change;
    try {
      const parameters = { key, version, ...edit };
      if (FORESEEN.includes(action)) change = await this.#drawnFirst(parameters);
      else change = await this.#changed("edit", parameters);
    } catch (error) {
      if (error.kind === "pins") {
        const act = () => {
          this.select(word);
          return this.edit(action, value, true);
        };
        error.remedy = this.#remedy("Unpin and do it", act);
      }
      throw error;
    }
    const done = DONE[action] ?? `Pinned ${wordName(this.sentence, word)}.`;
    view.say([done, view.moves(this.sentence, word), change.note].join(" "));
  }

  async confirm() {
    await this.edit("confirm");
    const next = mostDoubtful(this.sentence);
    if (next) this.select(next);
    else view.say("No doubtful arc is left. Enter accepts the sentence.");
  }

  async accept() {
    if (this.sentence.status !== "accepted") await this.edit("accept");
    const next = this.list.neighbour(1);
    if (next === undefined) view.say("Accepted. That was the last sentence in the list.");
    else await this.open(next);
  }

  /** `name` is "undo" or "redo". */
  async reverse(name) {
    const { action } = await this.#changed(name, { revision: this.#revision });
    const what = TITLES[action] ?? action.replace("-", " ");
    view.say(`${name === "undo" ? "Undid" : "Redid"}: ${what}.`);
  }

  /** Opens the picker on a field of the selected word. `typed` is its first character. */
  async pick(field, { anchor, typed } = {}) {
    const { sentence, word } = this;
    const current = sentence.words[word - 1][field];
    const request = { title: `${TITLES[field]} of ${wordName(sentence, word)}`, anchor };
    if (field === "head") {
      const offered = options.heads(sentence, word, await this.#headChances());
      this.#pick({ ...request, options: offered, value: typed, append: true });
    } else if (field in this.#choices) {
      this.#pick({ ...request, options: options.names(field, this.#choices[field], current) });
    } else {
      const append = field === "feats" && current !== "_";
      this.#pick({ ...request, options: options.anyText(field), value: current, append });
    }
  }

  pickWord() {
    this.#pick({
      title: "Go to a word, by its number or its first letters",
      options: options.words(this.sentence),
      chosen: ({ value }) => this.select(value),
    });
  }

  pickSplit() {
    const { form } = this.sentence.words[this.word - 1];
    const title = "Split: choose a cut, or type the parts";
    this.#pick({ title, options: options.splits(form), value: form });
  }

  async pickTree() {
    const trees = await this.#treeChoices();
    if (!trees.length) return view.say("The pins leave no other tree.");
    this.#pick({
      title: "Other trees",
      anchor: byId("message"),
      options: (typed) => trees.filter(({ text }) => text.includes(typed)),
      shown: (tree) => view.showPreview(tree?.drawing),
    });
  }

  #pick(request) {
    const anchor = request.anchor?.isConnected ? request.anchor : view.wordElement(this.word);
    picker.open({ chosen: (option) => this.#take(option), ...request, anchor });
  }

  #take({ action, value }) {
    this.run(() => this.edit(action, value));
  }

  /** Saving a large file takes longer than parsing, so the tree does not wait for it. */
  async #drawnFirst(parameters) {
    const foreseen = await call("foresee", { ...parameters, width: this.#width() });
    const saved = this.#changed("edit", parameters);
    view.showForeseen(foreseen, this.word);
    return saved.catch((error) => {
      this.#show(this.sentence, this.word);
      throw error;
    });
  }

  async #changed(name, parameters) {
    view.showSaved("Saving…");
    const change = await call(name, { ...parameters, width: this.#width() });
    view.showSaved("Saved");
    view.alarm("");
    this.#progressed(change.progress);
    this.list.replace(change.oldKeys, change.newKeys);
    this.#show(change.sentence, change.word);
    return change;
  }

  #progressed(progress) {
    this.#revision = progress.revision;
    view.showProgress(progress);
  }

  #show(sentence, word) {
    picker.close();
    this.sentence = sentence;
    this.list.current = sentence.key; // now, since the next key may come before the next frame
    view.showSentence(sentence);
    this.select(word);
    this.#offer("trees", () => this.#treeChoices());
    afterPaint(() => this.list.reveal());
  }

  /** Fills a side panel once the tree is on the screen, unless it is outdated by then. */
  #offer(panel, findChoices) {
    const { sentence, word } = this;
    const isCurrent = () => sentence === this.sentence && (panel === "trees" || word === this.word);
    byId(panel).inert = true;
    afterPaint(async () => {
      const choices = isCurrent() ? await findChoices().catch(() => []) : [];
      if (!isCurrent()) return;
      const lines = choices.map((option) => choice(option, {
        click: () => this.#take(option),
        mouseenter: () => view.showPreview(option.drawing),
        mouseleave: () => view.showPreview(undefined),
      }));
      byId(panel).replaceChildren(...lines);
      byId(panel).inert = false;
    });
  }

  #headChances() {
    const { key, version } = this.sentence;
    return call("heads", { key, version, word: this.word });
  }

  async #headChoices() {
    return options.headChoices(this.sentence, this.word, await this.#headChances());
  }

  async #treeChoices() {
    const { key, version } = this.sentence;
    const parameters = { key, version, width: this.#width() };
    return options.treeChoices(this.sentence, await call("trees", parameters));
  }

  #remedy(text, act) {
    return { text, act: () => this.run(act) };
  }

  #width() {
    return byId("wrap").checked ? byId("canvas").offsetWidth - CANVAS_MARGIN : null;
  }

  async #refused(error, action) {
    if (!(error instanceof Refusal)) reportError(error);
    this.whenRefused();
    const { kind, message } = error;
    const isLost = ["file-changed", "not-saved", "unreachable"].includes(kind);
    view.showSaved(isLost ? "Not saved" : "", isLost);
    if (kind === "file-changed") {
      const act = async () => {
        await this.start("reload");
        view.alarm("");
        view.showSaved("");
      };
      const text = `Not saved: ${message} It has been left as it is.`;
      view.alarm(text, this.#remedy("Load it again", act));
    } else if (isLost) {
      const { key } = this.sentence ?? {};
      const { word } = this;
      const act = async () => {
        await this.open(key, word);
        await action();
        view.alarm("");
      };
      view.alarm(`Not saved: ${message}`, this.#remedy("Try again", act));
    } else if (kind === "stale") {
      await this.start().catch(reportError);
      view.say(`${message} This is how it stands now; nothing was changed.`, { refused: true });
    } else {
      view.say(message, { refused: true, remedy: error.remedy });
    }
  }
}

/** The doubtful words that nobody has checked, least sure first. */
function byDoubt({ words }) {
  const numbers = [...words.keys()].filter((index) => words[index].doubtful);
  return numbers.sort((a, b) => words[a].chance - words[b].chance).map((index) => index + 1);
}

const mostDoubtful = (sentence) => byDoubt(sentence)[0];

const afterPaint = (action) => requestAnimationFrame(() => setTimeout(action));
