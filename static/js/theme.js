// Not a module: it must run before the first paint, or the page would flash in the other theme.
{
  const root = document.documentElement;
  if (localStorage.theme) root.dataset.theme = localStorage.theme;

  document.addEventListener("click", (event) => {
    if (!event.target.closest("[data-theme-switch]")) return;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
    // Switching back to the system's theme follows the system again.
    if (root.dataset.theme === system) localStorage.removeItem("theme");
    else localStorage.theme = root.dataset.theme;
  });
}
