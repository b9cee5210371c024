// Undo and redo, over the one text that the picker, the form and the YAML all change.
const MAX_STEPS = 200;
const TYPING_PAUSE_MS = 800;

export class History {
  #texts;
  #at = 0;
  #typedAt = 0;

  constructor(text) {
    this.#texts = [text];
  }

  get text() { return this.#texts[this.#at]; }
  get canUndo() { return this.#at > 0; }
  get canRedo() { return this.#at < this.#texts.length - 1; }

  record(text, { typing = false } = {}) {
    if (text === this.text) return;
    const isFirst = this.#texts.length === 1 && this.text === "";
    const goesOn = isFirst || (typing && Date.now() - this.#typedAt < TYPING_PAUSE_MS);
    this.#typedAt = typing ? Date.now() : 0;
    this.#texts = [...this.#texts.slice(0, this.#at + (goesOn ? 0 : 1)), text].slice(-MAX_STEPS);
    this.#at = this.#texts.length - 1;
  }

  move(step) {
    this.#typedAt = 0;
    this.#at = Math.min(Math.max(this.#at + step, 0), this.#texts.length - 1);
  }
}
