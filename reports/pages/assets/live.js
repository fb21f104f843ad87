"use strict";
// Keeps a page of the viewer up to date.

const PAUSE_MS = 2000;
const main = document.querySelector("main");

// Only what differs is changed, so the reader keeps their place, focus, selection and what they have typed.
async function update(fresh) {
  const callbacks = {
    beforeNodeMorphed: (old, now) => !(old.matches?.(".chart, form") && old.className === now.className),
    beforeAttributeUpdated: (name) => name !== "open",
  };
  Idiomorph.morph(main, fresh, { callbacks });
  await drawAll();
}

async function refresh() {
  const news = await fetch("stamp");
  const stamp = await news.text();
  if (!news.ok) return stamp;
  if (stamp === main.dataset.stamp) return "";
  const reply = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
  if (reply.status === 503 && !document.querySelector("#trouble")) {
    return fresh.querySelector("#trouble").textContent;
  }
  if (fresh.querySelector(".chart") && !window.vega) location.reload();
  else await update(fresh);
  return "";
}

// It rests for longer than the last refresh took, so that the runner has the ledger most of the time.
async function follow() {
  const started = performance.now();
  if (!document.hidden) {
    const trouble = await refresh().catch(() => "The viewer has stopped.");
    const notice = document.querySelector("#notice");
    notice.textContent = `${trouble} This page is as of ${main.dataset.time}.`;
    notice.hidden = !trouble;
  }
  setTimeout(follow, Math.max(PAUSE_MS, 4 * (performance.now() - started)));
}

setTimeout(follow, PAUSE_MS);
