// Shows what an alert would have matched, while its form is filled in.
const form = document.querySelector("[data-preview]");
let timer, asking;

async function preview() {
  asking?.abort();
  asking = new AbortController();
  const body = new URLSearchParams(new FormData(form));
  body.set("preview", "1");
  try {
    const answer = await fetch(form.action, { method: "POST", body, signal: asking.signal });
    if (answer.ok && !answer.redirected) document.getElementById(form.dataset.preview).innerHTML = await answer.text();
  } catch {
    // A later edit has taken over, or the server is away. Saving will say so.
  }
}

form.addEventListener("input", () => {
  clearTimeout(timer);
  timer = setTimeout(preview, 250);
});
