// A second click this soon after the first, and this near to it, is part of a double click.
const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PIXELS = 20;
// For each state of saving: its label, and what to do once everything is rated.
const SAVE_STATES = {
  unsaved: ["CSV not saved", "Everything is rated. Choose Save CSV, and send the file back."],
  saved: ["CSV saved", "Everything is rated and saved. Send back the newest file in your downloads."],
  changed: ["Unsaved changes", "Everything is rated. Choose Save CSV again, and send the new file back."],
};

const byId = (id) => document.getElementById(id);
const sheet = JSON.parse(byId("sheet").textContent);
const questions = [...document.querySelectorAll(".rubric")];
const pair = byId("pair");
const [answersKey] = sheet.storageKeys;
const savedKey = `${answersKey}-saved`;

// answers[task][question] is the score that was given, or null.
let answers = sheet.tasks.map(() => questions.map(() => null));
// The answers that the last CSV file holds, as JSON, or null.
let savedAnswers = null;
// `task` is the index of the pair on screen. A number key answers `question`, unless that is null.
let task = 0;
let question = 0;
let lastClick = null;

byId("no-script").hidden = true;
document.querySelector("main").hidden = false;

// If a page opens localStorage before Chromium has registered that page, it gets an empty store
// whose writes are lost without an error. IndexedDB answers only after the registration.
try {
  await indexedDB.databases();
} catch {
  // Another browser may lack that call. One that blocks all storage is reported by `withStorage`.
}

const unrated = () => [...answers.keys()].filter((number) => answers[number].includes(null));
const answersAsJson = () => JSON.stringify(answers.flat());

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("no-storage").hidden = false;
  }
}

function restore() {
  if (!byId("no-storage").hidden) return;
  withStorage((storage) => {
    const stored = sheet.storageKeys.map((key) => JSON.parse(storage.getItem(key))).find(Boolean);
    if (stored) answers = answers.map(() => stored.splice(0, questions.length));
    savedAnswers = storage.getItem(savedKey);
  });
}

// Takes over what another tab has stored. It returns true if that tab has answered the pair on screen.
function catchUp() {
  const shown = String(answers[task]);
  restore();
  const wasAnswered = String(answers[task]) !== shown;
  if (wasAnswered) {
    resume();
    byId("other-tab").hidden = false;
  }
  render();
  return wasAnswered;
}

// A screen reader reads a text again whenever it is written.
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function renderProgress() {
  const rated = answers.length - unrated().length;
  document.querySelector("progress").value = rated;
  setText("status", `Sentence ${task + 1} of ${answers.length}, ${rated} rated`);
  const state = savedAnswers === null ? "unsaved" : savedAnswers === answersAsJson() ? "saved" : "changed";
  const [label, lastStep] = SAVE_STATES[state];
  setText("saved", label);
  setText("finished", lastStep);
  byId("saved").dataset.state = byId("finished").dataset.state = state;
  byId("finished").hidden = rated < answers.length;
}

function render() {
  const { source, output, level, isCopy } = sheet.tasks[task];
  setText("source", source);
  setText("output", output);
  setText("level", level ? `, for a reader at CEFR level ${level}` : "");
  byId("copy").hidden = !isCopy;
  questions.forEach((group, number) => {
    group.classList.toggle("current", number === question);
    group.querySelectorAll("button").forEach((button, position) => {
      button.setAttribute("aria-pressed", answers[task][number] === sheet.scores[position]);
    });
  });
  // The focus never stays on a question other than the one that a number key answers.
  const focused = document.activeElement.closest(".rubric");
  if (focused && focused !== questions[question]) (questions[question] ?? pair).focus({ preventScroll: true });
  renderProgress();
  // The pair stays in view above the questions, unless it would leave them no room.
  const pinned = pair.classList.toggle("pinned", pair.offsetHeight < innerHeight * 0.6);
  document.documentElement.style.scrollPaddingTop = pinned ? `${pair.offsetHeight}px` : "";
}

function scrollToPair() {
  byId("introduction").hidden = true;
  scrollTo(0, 0);
}

function showTask(number) {
  if (number === undefined || number < 0 || number >= answers.length) return;
  task = number;
  question = Math.max(0, answers[task].indexOf(null));
  // If an answer kept the focus, Space or Enter would give it to this pair too.
  if (document.activeElement.closest(".rubric")) pair.focus({ preventScroll: true });
  byId("incomplete").hidden = byId("other-tab").hidden = true;
  render();
  scrollToPair();
}

function showNextUnrated() {
  const next = unrated().find((number) => number > task) ?? unrated()[0];
  showTask(next ?? task);
  if (next === undefined) {
    question = null; // Everything is rated, so a stray key press must change nothing.
    render();
  }
}

// Shows the first unanswered question of this pair, or else of the next unrated pair.
function resume() {
  if (answers[task].includes(null)) showTask(task);
  else showNextUnrated();
}

function showQuestion(number) {
  question = Math.min(Math.max(number, 0), questions.length - 1);
  render();
  questions[question].scrollIntoView({ block: "nearest" });
}

// Records a score, and moves to the next pair only if every question is answered.
// It returns true if the same pair is still on screen.
function answer(number, score) {
  if (catchUp()) return false; // The rater chose this score without seeing the other tab's.
  const given = answers[task];
  const isCorrection = !given.includes(null);
  given[number] = score;
  withStorage((storage) => storage.setItem(answersKey, answersAsJson()));
  if (given.includes(null)) {
    const later = given.indexOf(null, number);
    question = later < 0 ? given.indexOf(null) : later;
  } else if (isCorrection && number < questions.length - 1) {
    question = number + 1;
  } else {
    showNextUnrated();
    return false;
  }
  render();
  return true;
}

function answerByKey(score) {
  if (question === null) return;
  if (byId("output").getBoundingClientRect().top > innerHeight && !byId("introduction").hidden) {
    scrollToPair(); // The rater has not seen the pair yet.
  } else if (answer(question, score)) {
    showQuestion(question);
  }
}

function save() {
  catchUp();
  const rows = sheet.tasks.map(({ item, code }, number) => [item, code, sheet.rater, ...answers[number]]);
  const csv = [sheet.columns, ...rows].map((row) => `${row.join(",")}\r\n`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...csv], { type: "text/csv" }));
  link.download = `${sheet.rater}.csv`;
  link.click();
  savedAnswers = answersAsJson();
  withStorage((storage) => storage.setItem(savedKey, savedAnswers));
  const left = unrated().length;
  byId("incomplete").hidden = left === 0;
  byId("incomplete").firstChild.textContent =
    `In the saved file, ${left} of ${answers.length} sentences ${left === 1 ? "is" : "are"} still unrated. ` +
    "Please finish, and save again before you send the file.";
  render();
  scrollToPair();
}

const showFirstUnrated = () => showTask(unrated()[0]);
const actions = {
  ArrowUp: () => showQuestion(question - 1),
  ArrowDown: () => showQuestion(question + 1),
  ArrowLeft: () => showTask(task - 1),
  ArrowRight: () => showTask(task + 1),
  // These are positions on the keyboard, so they also work under a Russian layout.
  KeyU: showFirstUnrated,
  KeyS: save,
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (sheet.scores.map(String).includes(event.key)) {
    if (!event.repeat) answerByKey(Number(event.key));
  } else if (event.code in actions) {
    if (!event.repeat || event.code.startsWith("Arrow")) actions[event.code]();
  } else {
    return;
  }
  event.preventDefault();
});

// The first click may have brought another pair or button under the pointer, so the second is
// dropped. Phones do not count taps in `detail`, and a click by keyboard has a `detail` of 0.
function dropSecondClick(event) {
  if (event.detail === 0 || event.target.closest("#previous, #next")) return;
  const isSecondTap =
    lastClick !== null &&
    event.timeStamp - lastClick.timeStamp < DOUBLE_CLICK_MS &&
    Math.hypot(event.clientX - lastClick.clientX, event.clientY - lastClick.clientY) < DOUBLE_CLICK_PIXELS;
  lastClick = event;
  if (event.detail > 1 || isSecondTap) event.stopPropagation();
}
document.addEventListener("click", dropSecondClick, { capture: true });

questions.forEach((group, number) => {
  group.addEventListener("focusin", () => {
    question = number;
    render();
  });
  group.querySelectorAll("button").forEach((button, position) => {
    button.onclick = () => answer(number, sheet.scores[position]);
    // A click must not leave the focus on an answer, where a later Space would press it again.
    button.onmousedown = (event) => {
      event.preventDefault();
      pair.focus({ preventScroll: true });
    };
  });
});
byId("previous").onclick = actions.ArrowLeft;
byId("next").onclick = actions.ArrowRight;
byId("save").onclick = save;
byId("incomplete").querySelector("button").onclick = showFirstUnrated;
byId("start").onclick = () => {
  scrollToPair();
  pair.focus({ preventScroll: true });
};
byId("help").onclick = () => {
  byId("introduction").hidden = false;
  scrollTo(0, 0);
};
addEventListener("resize", render);
addEventListener("storage", catchUp);

history.scrollRestoration = "manual";
restore();
resume();
byId("introduction").hidden = answers.flat().some((score) => score !== null);
