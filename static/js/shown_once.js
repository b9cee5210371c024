// Copies a token or a link that is shown only once.
for (const box of document.querySelectorAll(".once")) {
  const [input, button] = box.children;
  input.addEventListener("focus", () => input.select());
  button.addEventListener("click", () => {
    input.select();
    // navigator.clipboard is missing on plain HTTP.
    if (document.execCommand("copy")) button.textContent = "Copied";
  });
}
// A reload must not send the form again, which would make another.
if (document.querySelector(".once")) history.replaceState(null, "", location.href.replace(/link\/$/, ""));
