// The rules editor: Ace over the form's textarea, with a preview that follows the typing.
const form = document.querySelector("#editor");
const textarea = form.elements.rules;
const panel = form.querySelector("[data-preview]");
const status = form.querySelector("[data-status]");

const editor = ace.edit(textarea.insertAdjacentElement("beforebegin", document.createElement("div")), {
  value: textarea.value,
  useWorker: false,
  tabSize: 2,
  wrap: true,
  showPrintMargin: false,
  showFoldWidgets: false,
  displayIndentGuides: false,
  readOnly: textarea.readOnly,
  enableKeyboardAccessibility: true,
  textInputAriaLabel: "Rules",
});
editor.session.setMode("ace/mode/yaml");
editor.renderer.setScrollMargin(8, 8);
textarea.hidden = true;

let saved = "unsaved" in form.dataset ? null : textarea.value;
let markers = [];
let timer;
let asking;

function mark(marks) {
  const session = editor.session;
  session.setAnnotations(marks.map(({ line, text, type }) => ({ row: line - 1, text, type })));
  markers.forEach((marker) => session.removeMarker(marker));
  markers = marks.map(({ line, type }) => session.addMarker(new ace.Range(line - 1, 0, line - 1, 1), `line-${type}`, "fullLine"));
}

async function preview({ fresh = false } = {}) {
  asking?.abort();
  const { signal } = (asking = new AbortController());
  const body = new URLSearchParams(new FormData(form));
  if (fresh) body.set("fresh", "1");
  panel.ariaBusy = "true";
  status.textContent = "Updating…";
  try {
    const response = await fetch(form.dataset.previewUrl, { method: "POST", body, signal });
    if (response.redirected) throw new Error("you are signed out. Sign in again in another tab");
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const { marks, html } = await response.json();
    mark(marks);
    panel.innerHTML = html; // Rendered, and escaped, by the server's template.
    panel.ariaBusy = "false";
    status.textContent = "";
  } catch (error) {
    if (!signal.aborted) status.textContent = `Not updated: ${error.message}.`;
  }
}

const startUrls = () => textarea.value.match(/https?:\/\/\S*/g)?.join();

editor.on("change", () => {
  const before = startUrls();
  textarea.value = editor.getValue();
  clearTimeout(timer);
  // A changed address means a request to a site, so a half-typed one gets longer to be finished.
  timer = setTimeout(preview, before === startUrls() ? 250 : 1000);
});
editor.commands.addCommand({
  name: "save",
  bindKey: { win: "Ctrl-S", mac: "Cmd-S" },
  exec: () => form.requestSubmit(form.elements.save),
});
form.querySelector("[data-refetch]").addEventListener("click", () => preview({ fresh: true }));
panel.addEventListener("click", (event) => {
  const line = event.target.closest("[data-line]")?.dataset.line;
  if (!line) return;
  editor.gotoLine(Number(line), Infinity);
  editor.focus();
});
form.addEventListener("submit", () => (saved = textarea.value));
addEventListener("beforeunload", (event) => {
  if (textarea.value !== saved) event.preventDefault();
});

if (!textarea.readOnly) preview();
