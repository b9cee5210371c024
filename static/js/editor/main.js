// The editor's state is the rules text and a view. Each change goes to the server, which says what to draw.
import { keepDraft, restoreDraft } from "./draft.js";
import { History } from "./history.js";
import { watchControls } from "./controls.js";
import { PageFrame } from "./page_frame.js";
import { drawRegions, openLast, pointerReleased, say, showTab } from "./regions.js";
import { YamlView } from "./yaml_view.js";

const $ = (selector) => document.querySelector(selector);
const form = $("#save");
const STARTER = "name: my-spider\nsource:\n  url: http://shop.webcrawl.example/\nextract:\n  selector: .product\n  fields:\n    title: h2\n";

const saved = "unsaved" in form.dataset ? null : form.elements.rules.value;
const history = new History(restoreDraft(form, saved));
const yaml = new YamlView($("[data-ace]"), (text) => {
  history.record(text, { typing: true });
  keep();
}, () => send());
const frame = new PageFrame($("iframe"), { pick: (number) => send({ action: { type: "pick", number } }), key: shortcut });
let view = {};
let queue = Promise.resolve();
let waiting = 0;
let hasBegun = false;

function keep() {
  // Only on a change, or merely looking in a second tab would drop the draft of the first.
  const isChanged = form.elements.rules.value !== history.text;
  form.elements.rules.value = history.text;
  if (isChanged || saved === null) keepDraft(form, saved);
  $("[data-undo]").disabled = !history.canUndo;
  $("[data-redo]").disabled = !history.canRedo;
  $("[data-discard]").hidden = history.text === saved;
}

function showText() {
  keep();
  yaml.show(history.text);
  hasBegun ||= history.text !== "";
  $("[data-start]").hidden = hasBegun;
  $("[data-bench]").hidden = !hasBegun;
}

async function post(url, message) {
  const headers = { "X-CSRFToken": form.elements.csrfmiddlewaretoken.value };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify({ text: history.text, view, ...message }) });
  if (response.redirected) throw new Error("You are signed out. Reload to sign in again; your draft is kept.");
  if (!response.ok) throw new Error(`The server answered ${response.status}. Your draft is kept.`);
  return response.json();
}

function setBusy(change) {
  waiting += change;
  $("main").ariaBusy = waiting > 0;
  for (const status of document.querySelectorAll("[data-status]")) status.textContent = waiting ? "Reading the page…" : "";
}

// One at a time, so that each action applies to the text that the one before it left.
function send({ action, fresh, viewChange, typed } = {}) {
  setBusy(1);
  queue = queue.then(async () => {
    if (viewChange) view = { ...view, selection: {}, ...viewChange };
    const sent = history.text;
    const drawn = await post(form.dataset.editUrl, { action, fresh });
    await pointerReleased();
    if (history.text !== sent) return; // Typed over meanwhile. That text is on its way.
    view = drawn.view;
    history.record(drawn.text);
    showText();
    yaml.mark(drawn.marks);
    drawRegions(drawn.html);
    if ("frame" in drawn) frame.show(drawn.frame, drawn.lights);
    if (action) say([drawn.refusal, ...drawn.notes]);
    if (drawn.refusal && typed) Object.assign(document.getElementById(typed.id) ?? {}, { value: typed.value });
    if (action?.type === "transform") openLast("transform");
    if (action?.type === "act" && !drawn.refusal) openLast("browser-action");
  }).catch((error) => say([error instanceof TypeError ? "The server cannot be reached. Your draft is kept." : error.message]))
    .finally(() => setBusy(-1));
}

function travel(step) {
  queue = queue.then(() => {
    history.move(step);
    say([]);
    showText();
  });
  send({ viewChange: {} });
}

function allowSaving(allowed) {
  for (const button of document.querySelectorAll("button[form=save]")) button.disabled = !allowed;
}

async function compare() {
  const effect = $("[data-effect]");
  if (!effect) return;
  effect.innerHTML = history.text === saved ? "" : '<p class="facts muted">Comparing on the stored pages…</p>';
  const sent = history.text;
  if (sent === saved) return;
  try {
    const { html } = await post(form.dataset.replayUrl, {});
    if (history.text === sent) effect.innerHTML = html;
  } catch (error) {
    effect.firstChild.textContent = error.message;
  }
}

async function test() {
  const result = $("[data-result]");
  result.innerHTML = '<p class="empty">Reading a few pages…</p>';
  allowSaving(true);
  $("#test").showModal();
  await queue;
  compare();
  try {
    const tested = await post(form.dataset.testUrl, {});
    result.innerHTML = tested.html;
    allowSaving(tested.can_save);
    $("#call-it")?.setAttribute("placeholder", tested.name);
  } catch (error) {
    result.firstChild.textContent = error.message;
  }
}

function shortcut({ key, shiftKey }) {
  if (key === "Escape") send({ viewChange: { mode: "fields" } });
  else if (key.toLowerCase() === "s") test();
  else travel(key.toLowerCase() === "y" || shiftKey ? 1 : -1);
}

function replaceText(text) {
  history.record(text);
  showText();
  send({ viewChange: {} });
}

watchControls({
  send,
  frame,
  clicks: {
    undo: () => travel(-1),
    redo: () => travel(1),
    test,
    refetch: () => send({ fresh: true }),
    write: () => (replaceText(STARTER), showTab("yaml")),
    discard: () => {
      localStorage.removeItem(form.dataset.draft);
      location.replace(location.pathname);
    },
    line: (element) => ($("#test").close(), showTab("yaml"), yaml.goTo(Number(element.dataset.line))),
  },
});
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && view.mode && view.mode !== "fields") return shortcut(event);
  const isTyping = event.target.matches("input:not([type=checkbox]), textarea") && !event.target.closest("[data-ace]");
  if (!(event.ctrlKey || event.metaKey) || !(isTyping ? /^s$/i : /^[zys]$/i).test(event.key)) return;
  event.preventDefault();
  event.stopPropagation();
  shortcut(event);
}, true);
// If the save is refused, the page comes back with this text and keeps it as a draft again.
form.addEventListener("submit", () => localStorage.removeItem(form.dataset.draft));

showText();
// Afresh, since the copy from an earlier visit may be from before a redesign.
if (history.text) send({ fresh: true });
else $(".address input").focus();
