// A second click this soon after the first, and this near to it, is part of a double click.
const DOUBLE_CLICK_MS = 500;
const DOUBLE_CLICK_PIXELS = 20;

const byId = (id) => document.getElementById(id);
const sheet = JSON.parse(byId("sheet").textContent);
const questions = [...document.querySelectorAll(".rubric")];
const pair = byId("pair");
const storageKey = `harness-ratings-${sheet.id}`;

// answers[task][question] is the score that was given, or null.
let answers = sheet.tasks.map(() => questions.map(() => null));
// `task` is the index of the pair on screen. A number key answers `question`, unless that is null.
let task = 0;
let question = 0;
let lastClick = null;

// If a page opens localStorage before Chromium has registered that page, it gets an empty store
// whose writes are lost without an error. IndexedDB answers only after the registration.
try {
  await indexedDB.databases();
} catch {
  // Another browser may lack that call. One that blocks all storage is reported by `withStorage`.
}

const unrated = () => [...answers.keys()].filter((number) => answers[number].includes(null));

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("no-storage").hidden = false;
  }
}

// Loads the stored answers. It runs before each change, so that two open tabs do not undo each other's answers.
function restore() {
  if (!byId("no-storage").hidden) return;
  withStorage((storage) => {
    const stored = JSON.parse(storage.getItem(storageKey));
    if (stored) answers = answers.map(() => stored.splice(0, questions.length));
  });
}

function render() {
  for (const side of ["source", "output"]) {
    const text = sheet.tasks[task][side];
    // A screen reader reads the pair again whenever it is written.
    if (byId(side).textContent !== text) byId(side).textContent = text;
  }
  const meant = sheet.tasks[task].level ? `, for a reader at CEFR level ${sheet.tasks[task].level}` : "";
  if (byId("level").textContent !== meant) byId("level").textContent = meant;
  questions.forEach((group, number) => {
    group.classList.toggle("current", number === question);
    group.querySelectorAll("button").forEach((button, level) => {
      button.setAttribute("aria-pressed", answers[task][number] === sheet.scores[level]);
    });
  });
  const rated = answers.length - unrated().length;
  document.querySelector("progress").value = rated;
  byId("status").textContent = `Sentence ${task + 1} of ${answers.length}, ${rated} rated`;
  byId("finished").hidden = rated < answers.length;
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
  byId("incomplete").hidden = true;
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

function showQuestion(number) {
  question = Math.min(Math.max(number, 0), questions.length - 1);
  render();
  questions[question].scrollIntoView({ block: "nearest" });
}

// Records a score, and moves to the next pair only if every question is answered.
// It returns true if the same pair is still on screen.
function answer(number, score) {
  restore();
  const given = answers[task];
  const isCorrection = !given.includes(null);
  given[number] = score;
  withStorage((storage) => storage.setItem(storageKey, JSON.stringify(answers.flat())));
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
  restore();
  const rows = sheet.tasks.map(({ item, code }, number) => [item, code, sheet.rater, ...answers[number]]);
  const csv = [sheet.columns, ...rows].map((row) => `${row.join(",")}\r\n`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...csv], { type: "text/csv" }));
  link.download = `${sheet.rater}.csv`;
  link.click();
  const left = unrated().length;
  byId("incomplete").hidden = left === 0;
  byId("incomplete").firstChild.textContent =
    `Saved, but ${left} of ${answers.length} sentences ${left === 1 ? "is" : "are"} still unrated. ` +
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
  group.querySelectorAll("button").forEach((button, level) => {
    button.onclick = () => answer(number, sheet.scores[level]);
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

history.scrollRestoration = "manual";
restore();
showTask(unrated()[0] ?? 0);
if (unrated().length === 0) showNextUnrated();
byId("introduction").hidden = answers.flat().some((score) => score !== null);
