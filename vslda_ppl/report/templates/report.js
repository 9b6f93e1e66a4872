"use strict";
// Words reach the page only through textContent and append, so markup in them stays text.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const FIRST_ROWS = 15, MORE_ROWS = 100;
const KINDS = {
  all: () => true,
  informative: (permille) => permille >= 500,
  background: (permille) => permille < 500,
  uncertain: (permille) => permille >= 100 && permille <= 900,
};
const fold = (text) => text.normalize("NFKC").toLowerCase().replaceAll("’", "'");
const grouped = (number) => number.toLocaleString("en");
let folded = null, matches = [];

// The exact word first, then those that start with the query, then those that contain it.
function search() {
  const query = fold(byId("search").value.trim()), wanted = KINDS[byId("kind").value];
  const exact = [], starting = [], containing = [];
  if (query) folded ??= data.word.map(fold);
  data.permille.forEach((permille, j) => {
    const at = query ? folded[j].indexOf(query) : 1;
    if (at < 0 || !wanted(permille)) return;
    (at > 0 ? containing : folded[j] === query ? exact : starting).push(j);
  });
  matches = exact.concat(starting, containing);
  byId("rows").replaceChildren();
  show(FIRST_ROWS);
}

function show(more) {
  const rows = byId("rows"), start = rows.children.length;
  rows.append(...matches.slice(start, start + more).map(row));
  byId("more").hidden = rows.children.length === matches.length;
  byId("matches").textContent = matches.length
    ? `Showing ${grouped(rows.children.length)} of ${grouped(matches.length)}.`
    : "No word matches.";
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function row(j) {
  const permille = data.permille[j], topic = data.topic[j];
  const meter = element("span", { className: "meter" });
  meter.style.setProperty("--size", `${permille / 10}%`);
  const place = topic ? element("a", { href: `#topic-${topic}` }, `Topic ${topic}`) : "background";
  return element(
    "tr", {},
    element("td", {}, element("bdi", {}, data.word[j])),
    element("td", { className: "amount" }, grouped(data.count[j])),
    element("td", {}, (permille / 1000).toFixed(3), meter),
    element("td", {}, place),
    element("td", { className: "wide" }, data.statuses[data.status[j]]),
  );
}

function lookUp(event) {
  const word = event.target.closest(".word");
  if (!word) return;
  byId("search").value = word.textContent;
  byId("kind").value = "all";
  search();
}

// Pointing at a topic on the map lights it in the list, and the other way round.
function light(event) {
  const topic = event.target.closest("[data-topic]")?.dataset.topic;
  for (const link of byId("map").querySelectorAll("[data-topic]")) {
    link.classList.toggle("lit", link.dataset.topic === topic);
  }
}

byId("search").addEventListener("input", search);
byId("kind").addEventListener("change", search);
byId("more").addEventListener("click", () => show(MORE_ROWS));
for (const name of ["mouseover", "mouseleave", "focusin"]) byId("map").addEventListener(name, light);
document.addEventListener("click", lookUp);
search();
