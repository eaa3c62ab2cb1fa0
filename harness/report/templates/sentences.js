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

const address = () => new URLSearchParams(location.hash.slice(1));
const twoDecimals = (score) => score.toFixed(2).replace("-", "−");
const signed = (score) => (Math.abs(score) < 0.005 ? "0.00" : (score > 0 ? "+" : "") + twoDecimals(score));

// The address is the only record of a view. The controls write to it, and are set from it.
function setUp(card) {
  const data = JSON.parse(card.querySelector("script").textContent);
  const [form, more] = ["form", ".more"].map((name) => card.querySelector(name));
  const { prefix } = card.dataset;
  const columns = ["line", ...data.metrics];
  const labels = ["Line", ...data.headings];
  let shown = PAGE_SIZE;

  for (const system of data.systems) {
    for (const picker of [form.system, form.versus]) picker.append(new Option(system.label, system.name));
    for (const line of system.lines) {
      line.output = line.diff.filter(([mark]) => mark === "=" || mark === "+").map(([, text]) => text).join("");
    }
  }
  const headings = labels.map((label) => element("th", "number", element("button", "", label)));
  const textHeading = element("th", "text");
  card.querySelector("thead tr").append(headings[0], textHeading, ...headings.slice(1));

  // Reads the view from the address. What that leaves out or gets wrong has its default.
  function currentView() {
    const given = (key) => address().get(prefix + key);
    const isOn = (key, usually = false) => (given(key) ? given(key) === "1" : usually);
    const first = data.systems.find(({ name }) => name === given("system")) ?? data.systems[0];
    const second = data.systems.find((system) => system.name === given("versus") && system !== first);
    const sort = columns.includes(given("sort")) ? given("sort") : columns[second ? 1 : 0];
    const usualOrder = sort === "line" ? "lowest" : "highest";
    const order = ["lowest", "highest"].includes(given("order")) ? given("order") : usualOrder;
    // SARI is low for a copy, and for a correct output that needed few edits. They would bury the faults.
    const isWorst = !second && sort === "sari" && order === "lowest";
    return {
      systems: second ? [first, second] : [first],
      sort,
      order,
      search: given("search") ?? "",
      "hide-copies": isOn("hide-copies", isWorst),
      "hide-references": isOn("hide-references", isWorst),
      suspicious: isOn("suspicious"),
      plain: isOn("plain"),
    };
  }

  function change(values, method = "pushState") {
    const parameters = address();
    for (const [key, value] of Object.entries(values)) parameters.set(prefix + key, value);
    const kept = new URLSearchParams([...parameters].filter(([, value]) => value));
    history[method](null, "", `${location.href.split("#")[0]}#${kept}`);
    if (!("plain" in values)) shown = PAGE_SIZE;
    render();
  }

  // An item is one input, with the line of each system that is shown. Two give their differences.
  function itemsOf(view) {
    const query = view.search.trim().toLowerCase();
    const items = data.sources.map((source, position) => {
      const lines = view.systems.map((system) => system.lines[position]);
      const scores = lines[0].scores.map((score, n) => score - (lines[1]?.scores[n] ?? 0));
      return { source, position, lines, values: [position + 1, ...scores] };
    });
    const isKept = ({ source, lines }) =>
      !(view["hide-copies"] && lines.every((line) => line.isCopy)) &&
      !(view["hide-references"] && lines.every((line) => line.equalsReference)) &&
      (!view.suspicious || lines.some((line) => line.flags.length > 0)) &&
      [source, ...lines.map((line) => line.output)].some((text) => text.toLowerCase().includes(query));
    const [column, sign] = [columns.indexOf(view.sort), view.order === "lowest" ? 1 : -1];
    return items.filter(isKept).sort((a, b) => sign * (a.values[column] - b.values[column]));
  }

  function output(line, view, system) {
    const words = view.plain ? [line.output] : line.diff.map(([mark, text]) => (mark ? element(DIFF_TAGS[mark], "", text) : text));
    const tags = [line.isCopy && "copy of the input", line.equalsReference && "equals a reference"];
    const text = element("bdi", "", ...words);
    text.lang = data.language;
    return element(
      "div", "output",
      ...(view.systems.length > 1 ? [element("small", "", system.label)] : []),
      text,
      ...tags.filter(Boolean).flatMap((tag) => [" ", element("span", "tag", tag)]),
      ...line.flags.flatMap((flag) => [" ", element("span", "flag", flag)]),
    );
  }

  function row({ source, position, lines, values }, view) {
    const input = () => element("p", "input", "Input: ", source);
    const references = data.references[position].map((text) => element("p", "", "Reference: ", text));
    const text = element(
      "td", "text",
      ...(view.plain ? [input()] : []),
      element("div", "outputs", ...lines.map((line, n) => output(line, view, view.systems[n]))),
      element("details", "", element("summary", "", references.length ? "input and references" : "input"), input(), ...references),
    );
    const level = data.levels[position] ? [element("small", "", `to ${data.levels[position]}`)] : [];
    const scores = values.slice(1).map((value, n) => {
      if (lines.length === 1) return [twoDecimals(value)];
      return [signed(value), element("small", "", lines.map((line) => twoDecimals(line.scores[n])).join("\nvs\u00a0"))];
    });
    const [number, ...cells] = [[values[0], ...level], ...scores].map((content, n) => {
      const cell = element("td", "number", ...content);
      cell.dataset.label = labels[n];
      return cell;
    });
    return element("tr", "", number, text, ...cells);
  }

  // This names the systems and the filters, since a printed page has no controls.
  function explain(view) {
    const [first, second] = view.systems.map((system) => system.label);
    const metric = labels[columns.indexOf(view.sort)].replace(/ [↑↓]$/, "");
    const by = view.sort === "line" ? "line number" : second ? `the difference in ${metric}` : `each line's ${metric}`;
    const sentences = [
      second ? `${first} beside ${second}. Each score is the first's minus the second's.` : `${first}.`,
      `Sorted by ${by}, ${view.order} first.`,
      view["hide-copies"] && (second ? "Lines that both copy are hidden." : "Copies are hidden."),
      view["hide-references"] && (second ? "Lines on which both equal a reference are hidden." : "Outputs that equal a reference are hidden."),
      view.suspicious && "Each line has a label that says what looks wrong.",
      view.search.trim() && `Each line contains “${view.search.trim()}”.`,
    ];
    const legend = [" Words are marked as ", element("del", "", "removed"), " or ", element("ins", "", "added"), "."];
    card.querySelector(".order").replaceChildren(sentences.filter(Boolean).join(" "), ...(view.plain ? [] : legend));
    textHeading.textContent = second ? `${first} beside ${second}` : `Input → output of ${first}`;
  }

  function setControls(view) {
    form.system.value = view.systems[0].name;
    form.versus.value = view.systems[1]?.name ?? "";
    for (const option of form.versus.options) option.disabled = option.value === form.system.value;
    if (form.search.value !== view.search) form.search.value = view.search;
    for (const box of form.querySelectorAll("[type=checkbox]")) box.checked = view[box.name];
    for (const button of form.querySelectorAll("button")) {
      button.setAttribute("aria-pressed", button.dataset.sort === view.sort && button.dataset.order === view.order);
    }
    headings.forEach((heading, n) => {
      const isSorted = columns[n] === view.sort;
      heading.setAttribute("aria-sort", !isSorted ? "none" : view.order === "lowest" ? "ascending" : "descending");
      heading.firstChild.onclick = () => change({ sort: columns[n], order: isSorted && view.order === "highest" ? "lowest" : "highest" });
    });
  }

  function render() {
    const view = currentView();
    const items = itemsOf(view);
    card.classList.toggle("paired", view.systems.length > 1);
    card.querySelector("tbody").replaceChildren(...items.slice(0, shown).map((item) => row(item, view)));
    const hidden = data.sources.length - items.length;
    const count = `${Math.min(shown, items.length)} of ${items.length} lines`;
    card.querySelector(".count").textContent = hidden ? `${count}, and ${hidden} more that the filters hide` : count;
    more.hidden = shown >= items.length;
    explain(view);
    setControls(view);
  }

  // Shows the view of an address that the reader opened, followed a link to, or went back to.
  function follow() {
    render();
    const { top, bottom } = card.getBoundingClientRect();
    const isAddressed = ["sort", ...[...form.elements].map(({ name }) => name)].some((key) => key && address().has(prefix + key));
    if (isAddressed && (top > innerHeight / 2 || bottom < 0)) card.scrollIntoView();
  }

  form.onsubmit = (event) => event.preventDefault();
  form.system.onchange = () => change({ system: form.system.value });
  form.versus.onchange = () => change({ system: form.system.value, versus: form.versus.value, sort: "", order: "" });
  form.search.oninput = () => change({ search: form.search.value }, "replaceState");
  for (const box of form.querySelectorAll("[type=checkbox]")) box.onchange = () => change({ [box.name]: box.checked ? "1" : "0" });
  for (const button of form.querySelectorAll("button")) button.onclick = () => change({ ...button.dataset });
  more.onclick = () => {
    shown += 5 * PAGE_SIZE;
    render();
  };
  addEventListener("hashchange", follow);
  addEventListener("pageshow", follow);
  card.querySelector(".no-script").hidden = true;
  card.querySelector(".viewer").hidden = false;
  render();
}

document.querySelectorAll(".sentences").forEach(setUp);
