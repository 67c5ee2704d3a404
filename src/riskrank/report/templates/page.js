const all = (selector) => [...document.querySelectorAll(selector)];
const dataOf = (script) => JSON.parse(script.textContent);

function addButton(heading, label, act) {
  if (!heading.previousElementSibling?.matches(".rr-tools")) heading.insertAdjacentHTML("beforebegin", '<div class="rr-tools"></div>');
  const button = heading.previousElementSibling.appendChild(document.createElement("button"));
  button.textContent = label;
  button.setAttribute("aria-label", `${label}: ${heading.textContent}`);
  button.onclick = async () => {
    button.textContent = await act().catch(() => "Not allowed here");
    setTimeout(() => (button.textContent = label), 1500);
  };
}

async function download(heading, ending, content) {
  const link = document.createElement("a");
  link.download = heading.textContent.replace(/[^\p{L}\p{N}]+/gu, " ").trim().slice(0, 100) + ending;
  link.href = URL.createObjectURL(content);
  link.click();
  return "Saved";
}

// Tables

function delimited(rows, mark) {
  const field = (value) => (typeof value === "string" ? `"${value.replaceAll('"', '""')}"` : (value ?? ""));
  return rows.map((row) => row.map(field).join(mark) + "\r\n").join("");
}

for (const script of all(".rr-table > script")) {
  const heading = script.parentNode.querySelector("h3");
  addButton(heading, "Copy", async () => navigator.clipboard.writeText(delimited(dataOf(script), "\t")).then(() => "Copied"));
  // The byte order mark tells Excel that the file is UTF-8.
  addButton(heading, "CSV", () => download(heading, ".csv", new Blob(["\ufeff", delimited(dataOf(script), ",")], { type: "text/csv" })));
}

// Charts

const tooltip = document.getElementById("tooltip");

function point(event, item) {
  document.querySelector(".rr-pointed")?.classList.remove("rr-pointed");
  tooltip.hidden = !item?.tooltip;
  if (tooltip.hidden) return;
  event.target.classList.add("rr-pointed");
  const [position, ...lines] = item.tooltip.split("\n");
  tooltip.replaceChildren();
  tooltip.createCaption().textContent = position;
  for (const line of lines) {
    const row = tooltip.insertRow();
    for (const text of line.split("\t")) row.insertCell().textContent = text;
  }
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  tooltip.style.left = `${Math.max(4, Math.min(event.clientX + 16, document.documentElement.clientWidth - width - 4))}px`;
  tooltip.style.top = `${event.clientY > height + 20 ? event.clientY - height - 16 : event.clientY + 24}px`;
}

function embed(place, spec, width) {
  // With ast, Vega interprets its expressions, so the page can forbid eval.
  const options = { mode: "vega-lite", renderer: "svg", actions: false, ast: true, tooltip() {} };
  return vegaEmbed(place, { ...spec, width, params: [{ name: "room", value: width }] }, options);
}

const drawings = new Map();

async function draw(chart) {
  const width = chart.clientWidth || drawings.get(chart)?.width || 520;
  if (drawings.get(chart)?.width === width) return;
  drawings.get(chart)?.finalize();
  const { view, finalize } = await embed(chart, dataOf(chart.nextElementSibling).spec, width);
  for (const kind of ["pointermove", "pointerdown"]) view.addEventListener(kind, point);
  drawings.set(chart, { width, finalize });
  await new Promise((resume) => setTimeout(resume));
}

async function picture(chart) {
  const { spec, title } = dataOf(chart.nextElementSibling);
  const { view, finalize } = await embed(document.createElement("div"), { ...spec, title, padding: 14 }, Math.max(chart.clientWidth, 640));
  const canvas = await view.toCanvas(2);
  finalize();
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// One at a time, so that the page answers meanwhile. A new width needs a new layout of the legend.
let queue = Promise.resolve();
const redraw = (chart) => (queue = queue.then(() => draw(chart)).catch(console.error));
const resizes = new ResizeObserver((entries) => entries.forEach((entry) => redraw(entry.target)));
for (const chart of all(".rr-chart")) {
  const heading = chart.closest("figure").querySelector("h3");
  addButton(heading, "Save picture", async () => download(heading, ".png", await picture(chart)));
  chart.onpointerleave = (event) => event.pointerType === "touch" || point(event);
  redraw(chart);
  resizes.observe(chart);
}
addEventListener("pointerdown", point, { capture: true });

// The navigation follows the reader, and paper gets what is folded.

const nav = document.querySelector("nav");

function follow() {
  const links = [...nav.children];
  const reached = scrollY > 0 && innerHeight + scrollY >= document.documentElement.scrollHeight - 2 ? innerHeight : 120;
  const current = links.findLast((link) => document.querySelector(link.hash).getBoundingClientRect().top < reached) ?? links[0];
  if (current.ariaCurrent) return;
  for (const link of links) link.ariaCurrent = link === current ? "location" : null;
  nav.scrollTo(current.offsetLeft - nav.clientWidth / 3, current.offsetTop - nav.clientHeight / 2);
}

addEventListener("scroll", (event) => (point(event), follow()), { passive: true });
follow();

for (const link of all(".rr-evidence")) {
  link.onclick = () => document.querySelector(`${link.hash} > .rr-detail`)?.setAttribute("open", "");
}

addEventListener("beforeprint", () => {
  const folded = all("article details:not([open])");
  for (const fold of folded) fold.open = true;
  addEventListener("afterprint", () => folded.forEach((fold) => (fold.open = false)), { once: true });
});
