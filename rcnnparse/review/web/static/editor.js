// Each change that a reviewer can make, and what becomes of one that is refused.

import { isBusy, run } from "./actions.js";
import { call, caller, Refusal } from "./api.js";
import { byId, TITLES, wordName } from "./dom.js";
import * as list from "./list.js";
import * as reader from "./reader.js";
import * as view from "./view.js";

const DONE = {
  accept: "Accepted.",
  reopen: "Reopened.",
  tree: "Took the other tree, and pinned the heads that differ.",
  renew: "",
  unpin: "Unpinned.",
  "split-word": "Split the word.",
  "split-token": "Split the word.",
  "join-word": "Joined the words.",
  "split-sentence": "Split the sentence. Its second half is next in the list.",
  "join-sentence": "Joined the sentences.",
};
const FAILURES = ["TakenOver", "FileChanged", "FileGone", "SaveError", "Unreachable"];
const LOOK_MS = 500; // an Enter this soon after the next tree appears is a double tap

export async function edit(action, value = "", insist = false) {
  const { word, sentence: { key } } = reader;
  const parameters = { key, action, word, value, insist, reparse: reader.reparses() };
  const { notes } = await change("edit", parameters).catch((error) => {
    throw Object.assign(error, { insist: () => edit(action, value, true) });
  });
  view.say([DONE[action] ?? `Pinned ${wordName(reader.sentence, word)}.`, ...notes].join(" "));
}

export async function confirm() {
  await edit("confirm");
  const [next] = reader.byDoubt(reader.sentence);
  if (next) reader.select(next);
  else view.say("No doubt is left. Enter accepts the sentence.");
}

/** `event` is the key or the click, which must have been meant for the tree on the page. */
export async function accept(event) {
  const hindrance = hindranceTo(event);
  if (hindrance) {
    view.showPreview(undefined);
    list.reveal();
    throw new Refusal("Unseen", `Nothing was accepted: ${hindrance}`);
  }
  await edit("accept");
  if (list.isProvisional && !byId("show").value) await list.load();
  const { key } = reader.sentence;
  await reader.step(1);
  if (key === reader.sentence.key) view.say("Accepted. That was the last sentence in the list.");
  else reader.markSeen(LOOK_MS);
}

export async function reverse(redo) {
  const { action, notes } = await change("reverse", { redo });
  const what = TITLES[action] ?? action.replace("-", " ");
  view.say([`${redo ? "Redid" : "Undid"}: ${what}.`, ...notes].join(" "));
}

/** Asks how things stand. The alarm shows for as long as changes cannot be saved. */
export async function watch() {
  const { revision } = caller;
  const status = await call("status").catch((error) => error);
  if (revision !== caller.revision) return;
  if (status instanceof Error) return raiseAlarm(status);
  view.alarm("");
  view.showProgress(status);
  if (!list.isProvisional || isBusy()) return;
  if (status.unweighed) list.draw();
  else run(() => list.load().then(() => list.reveal()));
}

/** Trying again is safe: if the change was made after all, the server finds the call outdated. */
export async function explain(error, action) {
  if (!(error instanceof Refusal)) reportError(error);
  const { kind, message, insist } = error;
  const { word } = reader;
  const again = (text, act) => view.remedy(text, () => {
    reader.select(word);
    return act();
  });
  if (kind === "Outdated") {
    await reader.start();
    view.say(message);
  } else if (kind === "Objection") {
    view.refuse(`${message} Nothing was changed.`, again("Do it anyway", insist));
  } else if (FAILURES.includes(kind)) {
    view.refuse(message, again("Try again", action));
    await watch();
  } else view.refuse(message);
}

function raiseAlarm({ kind, message }) {
  const reload = async () => {
    const lost = await call("reload");
    await reader.start();
    if (lost) view.refuse(lost);
  };
  const remedy = {
    TakenOver: view.remedy("Edit here", reader.start),
    FileChanged: view.remedy("Load it again", reload),
    FileGone: view.remedy("Write it there again", () => call("restore")),
  }[kind];
  // That the server has stopped must not hide what has become of the file.
  const isLesser = kind === "Unreachable" && !byId("alarm").hidden;
  if (!isLesser) view.alarm(kind === "Outdated" ? "" : message, remedy);
}

function hindranceTo({ type, timeStamp, followsSearch }) {
  if (followsSearch) return "↓ goes to the next hit, and Enter again accepts this one.";
  if (timeStamp < reader.seenAt) return "this tree has only just appeared. Look at it first.";
  if (view.isPreviewing()) return "that was a preview. This is the saved tree.";
  if (type !== "keydown" || list.showsCurrent()) return "";
  if (list.holdsCurrent()) return "the list had left this sentence. Enter again accepts it.";
  return "this sentence is not in the list. The Accept button takes it all the same.";
}

async function change(name, parameters) {
  view.showSaved("Saving…");
  const made = await call(name, { ...parameters, width: view.width() }).catch((error) => {
    const failure = error.kind === "Unreachable" ? "Perhaps not saved" : "Not saved";
    view.showSaved(FAILURES.includes(error.kind) ? failure : "", true);
    throw error;
  });
  caller.revision = made.revision;
  view.showSaved("Saved");
  view.showProgress(made.progress);
  for (const [oldKeys, newKeys] of made.cuts) list.replace(oldKeys, newKeys);
  reader.show(made.sentence, made.word);
  return made;
}
