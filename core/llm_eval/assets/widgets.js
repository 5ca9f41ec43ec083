// What the page needs of the browser: requests, files, storage and messages.
const byId = (id) => document.getElementById(id);
const element = (name, properties) => Object.assign(document.createElement(name), properties);
const boxesOf = (id) => [...byId(id).querySelectorAll("[name]")];
const LIMIT = Number(document.querySelector("main").dataset.limit);
const MOST_STORED = 1000000; // characters of one value
const unkept = new Set(); // the keys whose values a reload would lose

async function ask(action, request = {}) {
  const body = new Blob([JSON.stringify(request)], { type: "application/json" });
  if (body.size > LIMIT) throw new Error(`This is more than the page's limit of ${LIMIT.toLocaleString("en")} bytes.`);
  const response = await fetch(action, { method: "POST", body }).catch(() => {
    throw new Error(`llm-eval serve does not answer. Keep this tab open, and start it again with --port ${location.port || 80}.`);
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

// Keeps a value through a reload of this tab, and no longer. The tab's storage holds only about 5 MB in all, so a
// large value goes into its history, and the storage gets a ticket for it. A value that is lost is thus known to be.
function remember(key, value) {
  const text = JSON.stringify(value ?? null);
  const large = text.length > MOST_STORED ? { ticket: crypto.randomUUID(), value } : undefined;
  sessionStorage.setItem(key, large ? JSON.stringify({ ticket: large.ticket, name: value.name }) : text);
  unkept.delete(key);
  try {
    if (large || history.state?.[key]) history.replaceState({ ...history.state, [key]: large }, "");
  } catch {
    unkept.add(key); // this browser limits its history too
  }
}

function recall(key) {
  const stored = JSON.parse(sessionStorage.getItem(key));
  if (!stored?.ticket) return stored;
  if (history.state?.[key]?.ticket === stored.ticket) return history.state[key].value;
  const notice = `This browser could not keep ${stored.name ?? `your ${key}`} through the reload.`;
  byId("lost").append(element("li", { textContent: stored.name ? `${notice} Choose that file again.` : notice }));
  sessionStorage.removeItem(key);
  return null;
}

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

