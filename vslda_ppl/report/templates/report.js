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
const STATUSES = {
  "constant": "agree",
  "mixing": "waver",
  "stuck apart": "disagree",
  "never tried": "untested",
  "forced": "set by hand",
};
const fold = (text) => text.normalize("NFKC").toLowerCase().replaceAll("’", "'").replaceAll("_", " ");
const grouped = (number) => number.toLocaleString("en");
const quoted = (words) => words.map((word) => `“${word}”`).join(" and ");
let folded = null, matches = [];

function search() {
  const query = fold(byId("search").value).trim(), wanted = KINDS[byId("kind").value];
  const { found, why } = query ? lookFor(query) : { found: [...data.word.keys()], why: [] };
  matches = found.filter((j) => wanted(data.permille[j]));
  if (query && matches.length < found.length) {
    const first = found.find((j) => !wanted(data.permille[j])), more = found.length - matches.length - 1;
    why.push(`The filter hides ${quoted([data.word[first]])}${more ? ` and ${grouped(more)} more` : ""}. Choose “All words” to see every match.`);
  }
  byId("why").textContent = why.join(" ");
  byId("rows").replaceChildren();
  show(FIRST_ROWS);
}

// The exact word, or else its parts; then the words that start with it, and those that contain it.
function lookFor(query) {
  folded ??= data.word.map(fold);
  const exact = [], starting = [], containing = [], why = [];
  folded.forEach((word, j) => {
    const at = word.indexOf(query);
    if (at >= 0) (at > 0 ? containing : word === query ? exact : starting).push(j);
  });
  if (!exact.length) {
    const parts = partsOf(query);
    const absent = parts.filter((part) => !folded.includes(part));
    exact.push(...new Set(parts.map((part) => folded.indexOf(part)).filter((j) => j >= 0)));
    if (!parts.length) why.push("Numbers and punctuation are not counted as words.");
    else if (parts[0] !== query) why.push(`Texts are split into words, so ${quoted([query])} is counted as ${quoted(parts)}.`);
    if (absent.length) why.push(data.pruned
      ? `${quoted(absent)}: either not in the texts, or among the ${grouped(data.pruned)} words pruned before fitting, usually for being rare.`
      : `${quoted(absent)}: not in the texts as a whole word.`);
  }
  return { found: [...new Set(exact.concat(starting, containing))], why };
}

function partsOf(query) {
  if (!data.split) return query.split(/\s+/);
  return query.replace(/'s\b/g, "").split(/[^\p{L}\p{M}\d']+|'(?=[aeiouyhà-æè-ïò-öù-ýœ]|$)|^'/u).filter((part) => /\p{L}/u.test(part));
}

function show(more) {
  const rows = byId("rows"), start = rows.children.length;
  rows.append(...matches.slice(start, start + more).map(row));
  byId("more").hidden = rows.children.length === matches.length;
  byId("matches").textContent = `Showing ${grouped(rows.children.length)} of ${grouped(matches.length)}.`;
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function row(j) {
  const permille = data.permille[j], topic = data.topic[j], status = data.statuses[data.status[j]];
  const meter = element("span", { className: "meter" });
  meter.style.setProperty("--size", `${permille / 10}%`);
  const name = element("bdi", { className: "name" }, data.names[topic - 1]);
  const place = topic ? element("a", { href: `#topic-${topic}` }, `${topic}. `, name) : "background";
  return element(
    "tr", {},
    element("td", {}, element("bdi", {}, data.word[j])),
    element("td", { className: "amount" }, grouped(data.count[j])),
    element("td", {}, `${Math.floor(permille / 10)}%`, meter),
    element("td", {}, place),
    element("td", { className: status === "stuck apart" ? "doubt" : "" }, STATUSES[status]),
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
  for (const link of byId("summary").querySelectorAll("[data-topic]")) {
    link.classList.toggle("lit", link.dataset.topic === topic);
  }
}

byId("search").addEventListener("input", search);
byId("kind").addEventListener("change", search);
byId("more").addEventListener("click", () => show(MORE_ROWS));
for (const name of ["mouseover", "mouseleave", "focusin"]) byId("summary").addEventListener(name, light);
document.addEventListener("click", lookUp);
search();
