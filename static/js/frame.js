// The only script in the frame. It lights what the editor names, and tells the editor what was pointed at.
{
  const part = (id) => parts.get(String(id));
  let parts = new Map();
  let hovered = null;
  let isNew = true;

  function hover(element, { scroll = false } = {}) {
    if (element === hovered && !scroll) return;
    hovered?.removeAttribute("data-wc-hover");
    hovered = element;
    hovered?.setAttribute("data-wc-hover", "");
    if (scroll) reveal(hovered);
  }

  function reveal(element) {
    if (!element) return;
    // scrollIntoView would move the editor around the frame as well.
    const { top, bottom } = element.getBoundingClientRect();
    if (top < 0 || Math.min(bottom, top + 100) > innerHeight) scrollBy({ top: top - innerHeight / 3, behavior: "instant" });
  }

  function light({ records, fields, next }) {
    for (const name of ["data-wc-record", "data-wc-field", "data-wc-selected", "data-wc-next"]) {
      for (const element of document.querySelectorAll(`[${name}]`)) element.removeAttribute(name);
    }
    for (const id of records) part(id)?.setAttribute("data-wc-record", "");
    for (const field of [...fields].reverse().sort((a, b) => a.selected - b.selected)) {
      for (const element of field.parts.flat().map(part)) {
        element?.setAttribute("data-wc-field", field.colour);
        element?.toggleAttribute("data-wc-selected", field.selected);
      }
    }
    for (const id of next) part(id)?.setAttribute("data-wc-next", "");
    if (isNew) hideOverlays();
    if (isNew) reveal(document.querySelector("[data-wc-record], [data-wc-field]"));
    isNew = false;
  }

  const pick = (element) => element && parent.postMessage({ pick: Number(element.dataset.wc) }, "*");
  const isShown = (element) => element.getClientRects().length > 0;
  const holdsValue = (element) =>
    element.matches("img, .wc-tree div") || [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim());

  // What a person sees at the pointer, through the empty links and layers that sites lay over their cards.
  function under({ clientX, clientY }) {
    const stack = document.elementsFromPoint(clientX, clientY).filter((element) => element.matches("body [data-wc]"));
    return stack.find((element) => holdsValue(element) && (element === stack[0] || !element.contains(stack[0]))) ?? stack[0];
  }

  // Consent dialogs and the like, which only the site's own script could close.
  function hideOverlays() {
    if (!document.body) return;
    for (const x of [0.5, 0.1]) for (const y of [0.5, 0.95]) {
      for (const element of document.elementsFromPoint(innerWidth * x, innerHeight * y)) {
        const isPage = element.querySelector("[data-wc-record]") || element.textContent.length * 2 > document.body.textContent.length;
        if (!isPage && getComputedStyle(element).position === "fixed") element.style.setProperty("display", "none", "important");
      }
    }
  }

  function along(step) {
    const all = [...parts.values()];
    for (let at = hovered ? all.indexOf(hovered) + step : 0; at >= 0 && at < all.length; at += step) {
      if (holdsValue(all[at]) && isShown(all[at])) return all[at];
    }
    return hovered;
  }

  const moves = {
    ArrowDown: () => along(1),
    ArrowUp: () => along(-1),
    ArrowLeft: () => hovered?.parentElement?.closest("body [data-wc]") ?? hovered,
    ArrowRight: () => [...(hovered?.children ?? [])].find((child) => child.dataset.wc && isShown(child)) ?? hovered,
  };

  addEventListener("keydown", (event) => {
    if (event.key in moves) hover(moves[event.key](), { scroll: true });
    else if (event.key === "Enter") pick(hovered);
    else if (event.key === "Escape" || ((event.ctrlKey || event.metaKey) && /^[zys]$/i.test(event.key))) {
      parent.postMessage({ key: event.key, shiftKey: event.shiftKey }, "*");
    } else return;
    event.preventDefault();
  });
  addEventListener("mousemove", (event) => hover(under(event)));
  addEventListener("mouseout", (event) => event.relatedTarget || hover(null));
  addEventListener("click", (event) => {
    event.preventDefault();
    pick(under(event));
  }, true);
  addEventListener("message", ({ source, data }) => {
    if (source !== parent) return;
    if (data.lights) light(data.lights);
    if ("show" in data) hover(part(data.show), { scroll: true });
  });
  addEventListener("DOMContentLoaded", () => {
    parts = new Map([...document.querySelectorAll("[data-wc]")].map((element) => [element.dataset.wc, element]));
    // The page is one tab stop, not one for each of its links.
    for (const element of document.querySelectorAll("a, button, input, select, textarea, summary, [tabindex]")) element.tabIndex = -1;
    document.body.tabIndex = 0;
    parent.postMessage({ ready: true }, "*");
  });
}
