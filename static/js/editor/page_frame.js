// The editor's side of the sandboxed frame. Messages are the only way in or out.
const DESKTOP_WIDTH = 1040;

export class PageFrame {
  #iframe;
  #lights = null;
  #isPage = true;

  constructor(iframe, on) {
    this.#iframe = iframe;
    addEventListener("message", ({ source, data }) => {
      if (source !== iframe.contentWindow) return;
      if (data.ready) this.#post({ lights: this.#lights });
      else if (Number.isInteger(data.pick)) on.pick(data.pick);
      else if (typeof data.key === "string") on.key(data);
    });
    new ResizeObserver(() => this.#fit()).observe(iframe.parentElement);
  }

  show(frame, lights) {
    this.#lights = lights;
    this.#iframe.hidden = !frame;
    if (!frame) return;
    this.#isPage = frame.kind === "html";
    this.#fit();
    if (this.#iframe.dataset.url === frame.url) return this.#post({ lights });
    this.#iframe.dataset.url = frame.url;
    this.#iframe.contentWindow.location.replace(frame.url); // Setting src would add to the browser's history.
  }

  point(name, record) {
    this.#post({ show: this.#lights?.fields.find((field) => field.name === name)?.parts[record]?.[0] });
  }

  // Scaled down, so that a site shows its desktop layout and hides nothing behind a phone's menu.
  #fit() {
    const scale = this.#isPage ? Math.min(1, Math.max(0.6, this.#iframe.parentElement.clientWidth / DESKTOP_WIDTH)) : 1;
    this.#iframe.style.setProperty("--scale", scale);
  }

  #post(message) {
    this.#iframe.contentWindow.postMessage(message, "*"); // A sandboxed frame has no origin to name.
  }
}
