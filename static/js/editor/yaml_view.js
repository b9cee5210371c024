// The rules as text, in Ace, with their problems marked in place.
export class YamlView {
  #editor;
  #markers = [];
  #isShowing = false;

  constructor(element, onType, onPause) {
    ace.config.set("useStrictCSP", true); // The page links Ace's styles, which it may not inject.
    const editor = (this.#editor = ace.edit(element, {
      useWorker: false,
      tabSize: 2,
      wrap: true,
      showPrintMargin: false,
      showFoldWidgets: false,
      displayIndentGuides: false,
      enableKeyboardAccessibility: true,
      textInputAriaLabel: "Rules",
    }));
    editor.session.setMode("ace/mode/yaml");
    editor.renderer.setScrollMargin(8, 8);
    let timer;
    let addresses;
    editor.on("change", () => {
      const before = addresses;
      addresses = editor.getValue().match(/https?:\/\/\S*/g)?.join();
      if (this.#isShowing) return;
      onType(editor.getValue());
      clearTimeout(timer);
      // A changed address means a request to a site, so a half-typed one gets longer to be finished.
      timer = setTimeout(onPause, before === addresses ? 120 : 1000);
    });
  }

  show(text) {
    if (text === this.#editor.getValue()) return;
    const cursor = this.#editor.getCursorPosition();
    this.#isShowing = true;
    this.#editor.setValue(text, -1);
    this.#isShowing = false;
    this.#editor.moveCursorToPosition(cursor);
  }

  mark(marks) {
    const session = this.#editor.session;
    session.setAnnotations(marks.map(({ line, text, type }) => ({ row: line - 1, text, type })));
    this.#markers.forEach((marker) => session.removeMarker(marker));
    this.#markers = marks.map(({ line, type }) => session.addMarker(new ace.Range(line - 1, 0, line - 1, 1), `line-${type}`, "fullLine"));
  }

  goTo(line) {
    this.#editor.gotoLine(line, Infinity);
    this.#editor.focus();
  }
}
