"use strict";

const PAUSE_MS = 2000;
let views = [];

// Charts in a closed section wait until it opens, which keeps a large study quick.
async function draw() {
  for (const chart of document.querySelectorAll(".chart:not([data-state])")) {
    if (chart.dataset.state || !chart.isConnected || chart.closest("details:not([open])")) continue;
    chart.dataset.state = "drawing";
    const { spec, rows } = JSON.parse(chart.nextElementSibling.textContent);
    // With `ast`, Vega interprets its expressions, so the page needs no leave to evaluate text as code.
    const options = { actions: false, renderer: "svg", ast: true, defaultStyle: false };
    try {
      views.push(await vegaEmbed(chart, { ...spec, datasets: { ...spec.datasets, rows } }, options));
      chart.dataset.state = "drawn";
    } catch (error) {
      chart.dataset.state = "failed";
      chart.textContent = `This chart could not be drawn: ${error.message}`;
    }
  }
}

async function replaceMain(fresh) {
  const old = document.querySelector("main");
  const top = scrollY;
  for (const section of fresh.querySelectorAll("details[id]")) {
    section.open = document.getElementById(section.id)?.open ?? section.open;
  }
  fresh.style.minHeight = `${old.offsetHeight}px`;
  views.splice(0).forEach((view) => view.finalize());
  old.replaceWith(fresh);
  await draw();
  fresh.style.minHeight = "";
  scrollTo(scrollX, top);
}

async function refresh() {
  const stamp = await (await fetch("/stamp")).text();
  if (stamp === document.querySelector("main").dataset.stamp) return "";
  const reply = await fetch(location.href);
  const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("main");
  if (reply.status === 503 && !document.querySelector("#trouble")) {
    return fresh.querySelector("#trouble").textContent;
  }
  await replaceMain(fresh);
  return "";
}

// It rests for longer than the last refresh took, so that the runner has the ledger most of the time.
async function follow() {
  const started = performance.now();
  if (!document.hidden && getSelection().isCollapsed) {
    const trouble = await refresh().catch(() => "The viewer has stopped.");
    const notice = document.querySelector("#notice");
    notice.textContent = `${trouble} This page is as of ${document.querySelector("main").dataset.time}.`;
    notice.hidden = !trouble;
  }
  setTimeout(follow, Math.max(PAUSE_MS, 4 * (performance.now() - started)));
}

document.addEventListener("toggle", draw, true);
draw();
if ("live" in document.body.dataset) setTimeout(follow, PAUSE_MS);
