// The wall's clock, which also shows that the screen has not frozen, and its full-screen button.
const clock = document.querySelector("[data-clock]");
const button = document.querySelector("[data-full-screen]");
const format = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });

function tick() {
  clock.textContent = format.format(new Date());
}

tick();
setInterval(tick, 1000);
button.hidden = !document.fullscreenEnabled;
button.addEventListener("click", async () => {
  if (document.fullscreenElement) return document.exitFullscreen();
  await document.documentElement.requestFullscreen();
  navigator.wakeLock?.request().catch(() => {}); // Where it is refused, the screen sleeps as usual.
});
