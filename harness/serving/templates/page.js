const find = (selector) => document.querySelector(selector);
const form = find("form"), button = find("button");
const status = find("[role=status]"), problem = find("[role=alert]");
const TAGS = { "-": "del", "+": "ins", "=": "span" };

// Every text reaches the page through textContent, so none is ever read as HTML.
function element(tag, textContent, className = "") {
  return Object.assign(document.createElement(tag), { textContent, className });
}

function isChanged(unit) {
  return unit.changes.some(([mark]) => mark !== "=");
}

function listItem(unit) {
  const item = element("li", ""), text = element("div", "");
  text.dir = "auto";
  for (const [mark, stretch] of unit.changes) {
    const words = stretch.trimEnd();
    text.append(element(TAGS[mark], words), mark === "-" ? " " : stretch.slice(words.length));
  }
  item.append(text);
  if (unit.reason) item.append(element("p", unit.reason, "note refused"));
  else if (!isChanged(unit)) item.append(element("p", "The model kept this as it was.", "note"));
  return item;
}

function show({ output, units }) {
  const changed = units.filter(isChanged).length;
  status.textContent = units.length
    ? `${changed} changed, ${units.length - changed} kept.`
    : "This text has no prose to rewrite.";
  find("#changes").replaceChildren(...units.map(listItem));
  find("#placeholders").hidden = !units.some(({ source }) => /X\d/.test(source));
  find("#output").value = output;
  find("#result").hidden = false;
}

async function rewrite() {
  const request = { texts: [find("#text").value], paragraphs: true };
  for (const { id, value } of form.querySelectorAll("select")) request[id] = value || null;
  const response = await fetch("rewrite", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(request),
  }).catch(() => {
    throw new Error("The server did not answer. Check that it is still running.");
  });
  const answer = await response.json().catch(() => ({}));
  if (!answer.results) throw new Error(answer.detail ?? `The server answered ${response.status}.`);
  return answer.results[0];
}

// The button is not disabled while it waits, because it would lose the keyboard's focus.
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (button.ariaDisabled === "true") return;
  button.ariaDisabled = "true";
  problem.hidden = find("#result").hidden = true;
  status.textContent = "Rewriting…";
  try {
    show(await rewrite());
  } catch (error) {
    status.textContent = "";
    problem.textContent = error.message;
    problem.hidden = false;
  }
  button.ariaDisabled = "false";
});
