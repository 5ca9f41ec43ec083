// What the page needs of the browser: requests, files, storage and messages.
const byId = (id) => document.getElementById(id);
const element = (name, properties) => Object.assign(document.createElement(name), properties);
const boxesOf = (id) => [...byId(id).querySelectorAll("[name]")];
const LIMIT = Number(document.querySelector("main").dataset.limit);

async function ask(action, request = {}) {
  const body = new Blob([JSON.stringify(request)], { type: "application/json" });
  if (body.size > LIMIT) throw new Error(`This is more than the page's limit of ${LIMIT.toLocaleString("en")} bytes.`);
  const response = await fetch(action, { method: "POST", body }).catch(() => {
    throw new Error("llm-eval serve does not answer. Start it again with the same --port.");
  });
  const reply = await response.json();
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

async function chosenFile(input) {
  const [file] = input.files;
  input.value = ""; // so that the same file can be chosen again
  if (file.size > LIMIT) throw new Error(`${file.name} is too large: ${file.size.toLocaleString("en")} bytes.`);
  const bytes = await file.arrayBuffer();
  try {
    return { name: file.name, text: new TextDecoder("utf-8", { fatal: true }).decode(bytes) };
  } catch {
    throw new Error(`${file.name} is not UTF-8 text. Choose a JSON file that is saved as UTF-8.`);
  }
}

function download({ name, text }) {
  const link = element("a", { href: URL.createObjectURL(new Blob([text])), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
  return `Downloaded ${name}.`;
}

// Keeps a value through a reload of this tab. One that is too large is forgotten, never left stale.
function remember(key, value) {
  try {
    sessionStorage.setItem(key, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(key);
  }
}

const recall = (key) => JSON.parse(sessionStorage.getItem(key));

// Runs a step, and shows what it returns or throws beside its button, in view.
async function perform(section, step) {
  const message = byId(`${section}-message`);
  for (const earlier of document.querySelectorAll(".message")) earlier.textContent = "";
  byId("mend").hidden = true;
  Object.assign(message, { textContent: "Working...", className: "message" });
  try {
    message.textContent = (await step()) ?? "";
  } catch (error) {
    Object.assign(message, { textContent: error.message, className: "message error" });
  }
  if (message.textContent) message.scrollIntoView({ block: "nearest" });
}

const onClick = (id, section, step) => byId(id).addEventListener("click", () => perform(section, step));

function onFile(id, section, step) {
  const refuse = (error) => Promise.reject(new Error(`This file was refused, and nothing has changed.\n${error.message}`));
  byId(id).addEventListener("change", () => perform(section, () => chosenFile(byId(id)).then(step).catch(refuse)));
}

function reveal(box) {
  for (let fold = box.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  box.focus();
  box.scrollIntoView({ block: "center" });
}

// Puts each complaint under its box.
function markBoxes(id, complaints) {
  for (const earlier of byId(id).querySelectorAll("small")) earlier.remove();
  const boxes = new Map(boxesOf(id).map((box) => [box.name, box]));
  for (const box of boxes.values()) box.ariaInvalid = null;
  for (const { box, problem } of complaints.filter(({ box }) => boxes.has(box))) {
    boxes.get(box).ariaInvalid = "true";
    boxes.get(box).parentElement.append(element("small", { className: "error", textContent: problem }));
  }
}

