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
  const [search, picker, more, plain] = ["[type=search]", "select", ".more", ".plain-text"].map((name) => card.querySelector(name));
  const labels = ["Line", ...data.metrics];
  // A view sorts by `column`, an index into a line's scores, or by line number if that is -1.
  // SARI has index 0 whenever the views Best and Worst are offered.
  const views = {
    all: { keep: () => true, column: -1, sign: 1 },
    changed: { keep: (line) => line.changed, column: -1, sign: 1 },
    best: { keep: () => true, column: 0, sign: -1 },
    worst: {
      keep: (line) => !line.equalsReference, column: 0, sign: 1,
      note: "Outputs that equal a reference are left out, since SARI is low for a correct output that needed few edits.",
    },
    suspicious: {
      keep: (line) => line.flags.length > 0, column: -1, sign: 1,
      note: "Each of these lines has a label that says what looks wrong.",
    },
  };
  let state = { view: "all", ...views.all, shown: PAGE_SIZE };

  for (const system of data.systems) {
    picker.append(new Option(system.label, system.name));
    system.lines.forEach((line, position) => {
      line.position = position;
      line.output = line.diff.filter(([mark]) => mark === "=" || mark === "+").map(([, text]) => text).join("");
      line.searchable = `${data.sources[position]}\n${line.output}`.toLowerCase();
    });
  }
  picker.hidden = data.systems.length < 2;

  const headings = labels.map((label, position) => {
    const column = position - 1;
    const button = element("button", "", label);
    button.onclick = () => update({ column, sign: state.column === column ? -state.sign : -1 });
    return element("th", "number", button);
  });
  card.querySelector("thead tr").append(headings[0], element("th", "text", "Input → output"), ...headings.slice(1));

  function row(line) {
    const words = plain.checked
      ? [line.output]
      : line.diff.map(([mark, text]) => (mark ? element(DIFF_TAGS[mark], "", text) : text));
    const input = plain.checked ? [element("p", "input", "Input: ", data.sources[line.position]), "Output: "] : [];
    const context = [
      element("p", "", "Input: ", data.sources[line.position]),
      ...data.references[line.position].map((text) => element("p", "", "Reference: ", text)),
    ];
    const text = element(
      "td", "text",
      ...input,
      element("bdi", "", ...words),
      ...line.flags.map((flag) => element("span", "flag", flag)),
      element("details", "", element("summary", "", "input and references"), ...context),
    );
    text.lang = data.language;
    const [position, ...scores] = [line.position + 1, ...line.scores.map((score) => score.toFixed(2))].map((value, n) => {
      const cell = element("td", "number", value);
      cell.dataset.label = labels[n];
      return cell;
    });
    return element("tr", "", position, text, ...scores);
  }

  function explain() {
    const by = state.column < 0 ? "line number" : `each line's ${data.metrics[state.column].replace(/ [↑↓]$/, "")}`;
    const order = `Sorted by ${by}, ${state.sign > 0 ? "lowest" : "highest"} first. ${views[state.view].note ?? ""} `;
    const legend = ["Words are marked as ", element("del", "", "removed"), " or ", element("ins", "", "added"), "."];
    card.querySelector(".order").replaceChildren(order, ...(plain.checked ? [] : legend));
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
    explain();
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
  plain.onchange = () => update({ shown: state.shown });
  more.onclick = () => update({ shown: state.shown + 5 * PAGE_SIZE });
  update({});
}

document.querySelectorAll(".sentences").forEach(setUp);
