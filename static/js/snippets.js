// Copies a snippet. Over plain HTTP there is no clipboard API, so the older command copies the selection.
for (const button of document.querySelectorAll("[data-copy-snippet]")) {
  button.addEventListener("click", async () => {
    const code = button.closest(".snippet").querySelector("pre");
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}
