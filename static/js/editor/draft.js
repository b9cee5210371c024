// Unsaved rules stay in this browser, with the version that they started from.
import { say } from "./regions.js";

export function restoreDraft(form, saved) {
  const draft = saved !== null && JSON.parse(localStorage.getItem(form.dataset.draft));
  if (!draft?.text || draft.text === saved) return form.elements.rules.value;
  // So that saving an old draft over someone's newer version is caught.
  form.elements.based_on.value = draft.basedOn;
  say(["This is your unsaved draft. “Discard draft” drops it."]);
  return draft.text;
}

export function keepDraft(form, saved) {
  const text = form.elements.rules.value;
  if (text === saved) localStorage.removeItem(form.dataset.draft);
  else localStorage.setItem(form.dataset.draft, JSON.stringify({ text, basedOn: form.elements.based_on.value }));
}
