// Hangs each menu under its button, and sends a form when its one choice is made.
for (const button of document.querySelectorAll(".menu-button")) {
  button.addEventListener("click", () => {
    const { bottom, right } = button.getBoundingClientRect();
    const { style } = button.popoverTargetElement;
    style.top = `${bottom + scrollY + 6}px`;
    style.left = `${Math.max(8, right + scrollX - 320)}px`;
  });
  button.popoverTargetElement.addEventListener("toggle", ({ target }) => target.scrollIntoView({ block: "nearest" }));
}
for (const select of document.querySelectorAll("[data-submits]")) select.addEventListener("change", () => select.form.submit());
for (const input of document.querySelectorAll(".menu [readonly]")) input.addEventListener("focus", () => input.select());
for (const link of document.querySelectorAll(".menu a")) link.addEventListener("click", () => link.closest(".menu").hidePopover());
