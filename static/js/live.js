// Keeps a run's page current. The server sends each region's HTML, escaped by the templates that drew the page.
const address = new URL(document.querySelector("[data-live-url]").dataset.liveUrl, location);
address.protocol = address.protocol.replace("http", "ws");
const offline = document.querySelector("[data-offline]");
const shown = {};
let latest = {};
let isPressing = false;

function draw() {
  // To replace a link between the press and the release would swallow the click.
  if (isPressing) return;
  for (const region of document.querySelectorAll("[data-region]")) {
    const name = region.dataset.region;
    if (name in latest && latest[name] !== shown[name]) region.innerHTML = shown[name] = latest[name];
  }
}

function connect(delay = 500) {
  const socket = new WebSocket(address);
  socket.onmessage = (event) => {
    const snapshot = JSON.parse(event.data);
    if (snapshot.deleted) return location.reload();
    offline.hidden = true;
    delay = 500;
    latest = snapshot.html;
    draw();
  };
  socket.onclose = () => {
    setTimeout(() => {
      offline.hidden = false;
      connect(Math.min(delay * 2, 10_000));
    }, delay);
  };
}

addEventListener("submit", ({ submitter }) => {
  if (submitter?.dataset.busy) submitter.textContent = submitter.dataset.busy;
});
addEventListener("pointerdown", (event) => (isPressing = event.button === 0));
for (const type of ["pointerup", "pointercancel"]) {
  addEventListener(type, () => setTimeout(() => {
    isPressing = false;
    draw();
  }));
}
connect();
