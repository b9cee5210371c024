// Shows the OpenAPI document with Swagger UI, in the page's theme.
const root = document.documentElement;
const place = document.querySelector("[data-reference-url]");
const system = matchMedia("(prefers-color-scheme: dark)");

function followTheme() {
  root.classList.toggle("dark-mode", root.dataset.theme ? root.dataset.theme === "dark" : system.matches);
}
followTheme();
system.addEventListener("change", followTheme);
new MutationObserver(followTheme).observe(root, { attributeFilter: ["data-theme"] });

SwaggerUIBundle({
  domNode: place,
  url: place.dataset.referenceUrl,
  deepLinking: false, // Its links lie inside buttons, where a screen reader cannot reach them.
  validatorUrl: null,
  defaultModelsExpandDepth: 0,
  defaultModelRendering: "model",
});
