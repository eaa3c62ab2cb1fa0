"use strict";
const byId = (id) => document.getElementById(id);
const sheet = JSON.parse(byId("sheet").textContent);
const rubrics = [...document.querySelectorAll(".rubric")];
const storageKey = `harness-ratings-${sheet.id}`;

// Every question of every task, in order; `cursor` is a position among them.
let answers = Array(sheet.tasks.length * rubrics.length).fill(null);
let cursor = 0;
const task = () => Math.floor(cursor / rubrics.length);
const answersOf = (number) => answers.slice(number * rubrics.length, (number + 1) * rubrics.length);

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("forgetful").hidden = false;
  }
}

// Read before each change too, so that two open tabs do not undo each other.
function restore() {
  withStorage((storage) => (answers = JSON.parse(storage.getItem(storageKey)) ?? answers));
}

function moveTo(position) {
  if (position >= 0 && position < answers.length) cursor = position;
  const given = answersOf(task());
  byId("source").textContent = sheet.tasks[task()].source;
  byId("output").textContent = sheet.tasks[task()].output;
  rubrics.forEach((rubric, number) => {
    rubric.classList.toggle("current", number === cursor % rubrics.length);
    rubric.querySelectorAll("button").forEach((button, score) => {
      button.setAttribute("aria-pressed", given[number] === score);
    });
  });
  const rated = sheet.tasks.filter((_, number) => !answersOf(number).includes(null)).length;
  document.querySelector("progress").value = rated;
  byId("status").textContent = `Sentence ${task() + 1} of ${sheet.tasks.length}, ${rated} rated`;
  byId("finished").hidden = rated < sheet.tasks.length;
}

function answer(position, score) {
  if (byId("forgetful").hidden) restore();
  answers[position] = score;
  withStorage((storage) => storage.setItem(storageKey, JSON.stringify(answers)));
  cursor = position;
  moveTo(position + 1);
}

function save() {
  if (byId("forgetful").hidden) restore();
  const rows = sheet.tasks.map(({ item, code }, number) => [item, code, sheet.rater, ...answersOf(number)]);
  const csv = [sheet.columns, ...rows].map((row) => `${row.join(",")}\r\n`);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob(["\ufeff", ...csv], { type: "text/csv" }));
  link.download = `${sheet.rater}.csv`;
  link.click();
}

const step = (tasks) => moveTo((task() + tasks) * rubrics.length);
const firstUnanswered = () => moveTo(answers.indexOf(null));
const actions = {
  ArrowUp: () => moveTo(cursor - 1),
  ArrowDown: () => moveTo(cursor + 1),
  ArrowLeft: () => step(-1),
  ArrowRight: () => step(1),
  // By position on the keyboard, so that they work under a Russian layout.
  KeyU: firstUnanswered,
  KeyS: save,
};

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (["0", "1", "2"].includes(event.key)) {
    if (!event.repeat) answer(cursor, Number(event.key));
  } else if (event.code in actions) {
    actions[event.code]();
  } else {
    return;
  }
  event.preventDefault();
});
rubrics.forEach((rubric, number) => {
  rubric.querySelectorAll("button").forEach((button, score) => {
    button.onclick = () => answer(task() * rubrics.length + number, score);
  });
});
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("save").onclick = save;

restore();
firstUnanswered();
