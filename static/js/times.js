// Shows each <time> in the reader's own zone, also those that arrive later.
const formats = {
  full: new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" }),
  clock: new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" }),
};

function localise() {
  for (const time of document.querySelectorAll("time[data-style]")) {
    time.textContent = formats[time.dataset.style].format(new Date(time.dateTime));
    delete time.dataset.style;
  }
}

localise();
new MutationObserver(localise).observe(document.body, { childList: true, subtree: true });
