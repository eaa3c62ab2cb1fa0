"use strict";
const PAGE_SIZE = 20;
const DIFF_TAGS = { "=": "span", "-": "del", "+": "ins" };

// Strings become text nodes, so that a sentence can never become markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function setUp(card) {
  const data = JSON.parse(card.querySelector("script").textContent);
  const [search, picker, more] = ["input", "select", ".more"].map((name) => card.querySelector(name));
  // A column is a position in a line's scores; -1 is its number.
  const views = {
    all: { keep: () => true, column: -1, sign: 1 },
    changed: { keep: (line) => line.diff.some(([mark]) => mark !== "="), column: -1, sign: 1 },
    best: { keep: () => true, column: 0, sign: -1 },
    worst: { keep: () => true, column: 0, sign: 1 },
    suspicious: { keep: (line) => line.flags.length > 0, column: -1, sign: 1 },
  };
  let state = { view: "all", ...views.all, shown: PAGE_SIZE };

  for (const system of data.systems) {
    picker.append(new Option(system.name));
    system.lines.forEach((line, position) => {
      line.position = position;
      const output = line.diff.filter(([mark]) => mark !== "-").map(([, text]) => text).join("");
      line.searchable = `${data.sources[position]}\n${output}`.toLowerCase();
    });
  }
  picker.hidden = data.systems.length < 2;

  const headings = ["line", ...data.metrics].map((label, position) => {
    const column = position - 1;
    const button = element("button", "", label);
    button.onclick = () => update({ column, sign: state.column === column ? -state.sign : -1 });
    return element("th", "number", button);
  });
  card.querySelector("thead tr").append(headings[0], element("th", "", "input → output"), ...headings.slice(1));

  function row(line) {
    // A stretch's last space stays outside its highlight.
    const words = line.diff.flatMap(([mark, text]) => [
      element(DIFF_TAGS[mark], "", text.trimEnd()),
      element("span", "", mark === "-" ? "" : text.slice(text.trimEnd().length)),
    ]);
    const context = [
      element("p", "", "Input: ", data.sources[line.position]),
      ...data.references[line.position].map((text) => element("p", "", "Reference: ", text)),
    ];
    const text = element(
      "td", "text",
      element("bdi", "", ...words),
      ...line.flags.map((flag) => element("span", "flag", flag)),
      element("details", "", element("summary", "", "input and references"), ...context),
    );
    text.lang = data.language;
    const scores = line.scores.map((score) => element("td", "number", score.toFixed(2)));
    return element("tr", "", element("td", "number", line.position + 1), text, ...scores);
  }

  function update(changes) {
    state = { ...state, shown: PAGE_SIZE, ...changes };
    const query = search.value.trim().toLowerCase();
    const value = (line) => (state.column < 0 ? line.position : line.scores[state.column]);
    const lines = data.systems[picker.selectedIndex].lines
      .filter((line) => state.keep(line) && line.searchable.includes(query))
      .sort((a, b) => state.sign * (value(a) - value(b)));
    card.querySelector("tbody").replaceChildren(...lines.slice(0, state.shown).map(row));
    card.querySelector(".count").textContent = `${Math.min(state.shown, lines.length)} of ${lines.length} lines`;
    more.hidden = state.shown >= lines.length;
    headings.forEach((heading, position) => {
      const order = state.sign > 0 ? "ascending" : "descending";
      heading.setAttribute("aria-sort", position - 1 === state.column ? order : "none");
    });
    for (const button of card.querySelectorAll("[data-view]")) {
      button.setAttribute("aria-pressed", button.dataset.view === state.view);
    }
  }

  for (const button of card.querySelectorAll("[data-view]")) {
    button.onclick = () => update({ view: button.dataset.view, ...views[button.dataset.view] });
  }
  search.oninput = picker.onchange = () => update({});
  more.onclick = () => update({ shown: state.shown + 5 * PAGE_SIZE });
  update({});
}

document.querySelectorAll(".sentences").forEach(setUp);
