"use strict";
// Draws the charts, and saves them and their data. It is the same in report.html and in the viewer.

// With `ast`, Vega interprets its expressions, so the page needs no leave to evaluate text as code.
const OPTIONS = { actions: false, renderer: "svg", ast: true, defaultStyle: false };
const drawn = new Map();

const sourceOf = (figure) => figure.querySelector("script").textContent;

// A chart is kept as it would be saved. On the page it fills its box, whose caption is its title.
function fitted(chart, width) {
  const { title, usermeta, ...spec } = JSON.parse(sourceOf(chart.parentElement));
  const narrow = width < usermeta.narrow?.below ? usermeta.narrow : {};
  const room = width - 60 - (narrow.config ? 0 : (usermeta.narrow?.below ?? 0) / 2);
  const columns = Math.max(1, Math.floor(room / usermeta.legendEntry));
  const legend = { columns, disable: Boolean(chart.closest(".shared-legend")) };
  return {
    ...spec,
    config: vega.mergeConfig(spec.config, narrow.config ?? {}, { legend }),
    width,
    height: narrow.height ?? spec.height,
    background: "transparent",
    autosize: { type: "fit-x", contains: "padding" },
  };
}

async function draw(chart) {
  const width = chart.clientWidth;
  const key = width + sourceOf(chart.parentElement);
  if (drawn.get(chart)?.key === key) return;
  drawn.get(chart)?.finalize?.();
  drawn.set(chart, { key });
  chart.style.minHeight = `${chart.offsetHeight}px`;
  chart.dataset.state = "drawing";
  try {
    const { view, finalize } = await vegaEmbed(chart, fitted(chart, width), OPTIONS);
    drawn.get(chart).finalize = finalize;
    const linkOf = (item) => item?.tooltip && item.datum._link;
    view.addEventListener("pointerover", (_, item) => (chart.style.cursor = linkOf(item) ? "pointer" : ""));
    view.addEventListener("click", (event, item) => {
      if (linkOf(item)) open(linkOf(item), event.ctrlKey || event.metaKey ? "_blank" : "_self");
    });
    chart.dataset.state = "drawn";
  } catch (error) {
    chart.dataset.state = "failed";
    chart.textContent = `This chart could not be drawn: ${error.message}`;
  }
  chart.style.minHeight = "";
}

// Charts in a closed section wait until it opens, which keeps a large study quick.
async function drawAll() {
  for (const [chart, { finalize }] of drawn) {
    if (!chart.isConnected && drawn.delete(chart)) finalize?.();
  }
  for (const chart of document.querySelectorAll(".chart")) {
    if (!chart.closest("details:not([open])")) await draw(chart);
  }
}

// A spreadsheet would run text that starts like a formula, so that gets an apostrophe.
function csv(rows) {
  const cell = (value) => {
    const text = String(value ?? "");
    const formula = /^\s*[=+\-@]/.test(text) && !/^[+-]?[\d.,]+(e[+-]?\d+)?%?$/.test(text);
    return `"${formula ? "'" : ""}${text.replaceAll('"', '""')}"`;
  };
  return `\ufeff${rows.map((row) => `${row.map(cell).join(",")}\r\n`).join("")}`;
}

function dataOf(box) {
  if (!box.querySelector(".chart")) {
    const text = (cell) => cell.textContent.trim().replace(/\s+/g, " ").replace(/^-$/, "");
    return [...box.querySelectorAll("tr")].map((row) => [...row.cells].map(text));
  }
  const rows = JSON.parse(sourceOf(box)).data.values;
  const columns = [...new Set(rows.flatMap(Object.keys))].filter((name) => !name.startsWith("_"));
  return [columns, ...rows.map((row) => columns.map((name) => row[name]))];
}

async function fileOf(box, format) {
  if (format === "csv") return new Blob([csv(dataOf(box))], { type: "text/csv" });
  const { view, finalize } = await vegaEmbed(document.createElement("div"), JSON.parse(sourceOf(box)), OPTIONS);
  const image = await (format === "svg" ? view.toSVG() : view.toCanvas(3));
  finalize();
  return format === "svg" ? new Blob([image], { type: "image/svg+xml" }) : new Promise((done) => image.toBlob(done));
}

document.addEventListener("click", async ({ target }) => {
  const format = target.dataset?.save;
  if (!format) return;
  const box = target.closest("[data-name]");
  const href = URL.createObjectURL(await fileOf(box, format));
  Object.assign(document.createElement("a"), { href, download: `${box.dataset.name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});

// Paper has no closed sections, and its charts are drawn at its own width.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  const setPrinting = (printing) => {
    closed.forEach((section) => (section.open = printing));
    document.documentElement.classList.toggle("printing", printing);
    drawAll();
  };
  setPrinting(true);
  addEventListener("afterprint", () => setPrinting(false), { once: true });
});

let resting;
addEventListener("resize", () => {
  clearTimeout(resting);
  resting = setTimeout(drawAll, 150);
});
document.addEventListener("toggle", drawAll, true);
// The charts above have moved what the address points to.
drawAll().then(() => document.querySelector(".chart") && document.querySelector(":target")?.scrollIntoView());
