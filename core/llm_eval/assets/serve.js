// The page holds files as text and shows what Python answers. It parses, hashes and grades nothing.
const byId = (id) => document.getElementById(id);
const LIMIT = Number(document.querySelector("main").dataset.limit);
const EDITED = "edited-benchmark.json";

let opened = null; // the benchmark that the form was drawn from: {name, text, isBundled}
let typed = {}; // what was typed into the form since, by path
let benchmark = null; // `opened` with that in it; null while a box cannot be read
let downloaded = null; // the text of the benchmark that is safe on disk
let run = null;
let policy = null;
let shown = null; // how to ask for the report on the page again, in a format
let edits = Promise.resolve(); // they are applied one at a time, in order
let turn = 0; // a report that arrives after its inputs have changed is dropped
let timer;

async function ask(action, request = {}) {
  const body = new Blob([JSON.stringify(request)], { type: "application/json" });
  if (body.size > LIMIT) throw new Error(`This is more than the page's limit of ${LIMIT.toLocaleString("en")} bytes.`);
  const response = await fetch(action, { method: "POST", body }).catch(() => {
    throw new Error("llm-eval serve does not answer. Start it again with the same --port.");
  });
  const reply = await response.json();
  if (!response.ok) throw Object.assign(new Error(reply.error), { path: reply.path });
  return reply;
}

async function chosen(input) {
  const [file] = input.files;
  try {
    if (file.size > LIMIT) throw new Error(`${file.name} is too large: ${file.size.toLocaleString("en")} bytes.`);
    const bytes = await file.arrayBuffer();
    try {
      return { name: file.name, text: new TextDecoder("utf-8", { fatal: true }).decode(bytes) };
    } catch {
      throw new Error(`${file.name} is not UTF-8. Save the file as UTF-8 and try again.`);
    }
  } finally {
    input.value = ""; // so that the same file can be chosen again
  }
}

function download({ name, text }) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([text])), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// Runs a step, and shows its error in the section's own place.
async function within(section, step) {
  byId(`${section}-error`).textContent = "";
  try {
    await step();
  } catch (error) {
    byId(`${section}-error`).textContent = error.message;
  }
}

const on = (id, event, section, step) => byId(id).addEventListener(event, (e) => within(section, () => step(e.target)));
const thresholds = () => Object.fromEntries([...byId("thresholds").querySelectorAll("input")].map((box) => [box.name, box.value]));
const hasUnsavedEdits = () => opened && (!benchmark || (benchmark.name === EDITED && benchmark.text !== downloaded));

function showFault(message, path) {
  byId("benchmark-error").textContent = message ?? "";
  for (const box of byId("editor").querySelectorAll("[name]")) {
    if (path === box.name || path?.startsWith(`${box.name}.`)) box.setAttribute("aria-invalid", "true");
    else box.removeAttribute("aria-invalid");
  }
}

function drawForm(markup, change) {
  const parts = () => [...byId("editor").querySelectorAll(":scope > details")];
  const wereOpen = parts().map((part) => part.open);
  byId("editor").innerHTML = markup;
  parts().forEach((part, index) => (part.open = wereOpen[index]));
  if (change === "add") {
    const added = byId("editor").querySelector(".case:last-of-type");
    added.open = true;
    added.querySelector("textarea").focus();
  }
}

function edit(change = "none", { index, file } = {}) {
  clearTimeout(timer);
  const step = async () => {
    const base = file ?? opened;
    try {
      const reply = await ask("/edit", { benchmark: base, typed: file ? {} : typed, change, index });
      benchmark = reply.is_edited ? { name: EDITED, text: reply.text } : base;
      if (reply.form) {
        [opened, typed] = [benchmark, {}];
        drawForm(reply.form, change);
      }
      byId("benchmark-name").textContent = benchmark.isBundled ? "The bundled benchmark" : benchmark.name;
      byId("fingerprint").textContent = reply.fingerprint ?? "none, until the error is put right";
      showFault(reply.fault, reply.path);
    } catch (error) {
      if (change === "none") {
        benchmark = null;
        byId("fingerprint").textContent = "none, until the error is put right";
      }
      showFault(error.message, file ? null : error.path);
    }
    byId("download-benchmark").disabled = !benchmark;
    if (change !== "none") clearReport();
    await within("report", showCommand);
  };
  return (edits = edits.then(step));
}

async function openBenchmark(file) {
  if (!hasUnsavedEdits() || confirm("Discard your edits to the benchmark?")) await edit("open", { file });
}

const openBundled = async () => openBenchmark({ name: "benchmark.json", text: (await ask("/examples")).benchmark, isBundled: true });

async function setRun(file) {
  run = file;
  byId("run-name").textContent = `Loaded: ${run.name}`;
  byId("evaluate").disabled = byId("download-run").disabled = false;
  clearReport();
  await within("report", showCommand);
}

function clearReport() {
  turn += 1;
  shown = null;
  byId("report").textContent = byId("report-note").textContent = "";
  byId("download-report").disabled = true;
}

async function showCommand() {
  const names = { run: run?.name ?? "", benchmark: benchmark?.isBundled ? null : benchmark?.name };
  const reply = await ask("/command", { ...names, thresholds: thresholds(), format: byId("format").value }).catch((error) => {
    byId("equivalent").hidden = byId("download-policy").disabled = true;
    throw error;
  });
  policy = reply.policy;
  byId("command").textContent = reply.command;
  byId("copy").textContent = "Copy the command";
  byId("equivalent").hidden = !run || !benchmark || shown?.action === "/saved";
  byId("download-policy").disabled = !policy;
}

async function showReport(action, request, note) {
  clearReport();
  const own = turn;
  byId("report-note").textContent = "Working...";
  const { markup } = await ask(action, request).finally(() => own === turn && (byId("report-note").textContent = ""));
  if (own !== turn) return;
  shown = { action, request };
  byId("report").innerHTML = markup; // escaped by Python
  byId("report-note").textContent = note;
  byId("download-report").disabled = false;
  await showCommand();
}

byId("editor").addEventListener("input", ({ target }) => {
  typed[target.name] = target.value;
  if (target.name.endsWith(".case_id")) target.closest(".case").querySelector("summary").textContent = target.value;
  clearReport();
  clearTimeout(timer);
  timer = setTimeout(edit, 150);
});
byId("editor").addEventListener("click", ({ target }) => {
  const { change, index } = target.dataset;
  if (!change) return;
  target.disabled = true; // a second click would remove the case that has moved up
  edit(change, { index: Number(index) }).then(() => (target.disabled = false));
});
on("import-benchmark", "change", "benchmark", async (input) => openBenchmark(await chosen(input)));
on("use-bundled", "click", "benchmark", openBundled);
byId("download-benchmark").addEventListener("click", async () => {
  await edit();
  if (!benchmark) return;
  download(benchmark);
  downloaded = benchmark.text;
});
on("import-run", "change", "run", async (input) => setRun(await chosen(input)));
on("use-demo", "click", "run", async () => setRun({ name: "demo-run.json", text: (await ask("/examples")).run }));
on("download-run", "click", "run", () => download(run));
on("download-policy", "click", "run", () => download(policy));
on("thresholds", "input", "report", () => (clearReport(), showCommand()));
on("format", "change", "report", showCommand);
on("evaluate", "click", "report", async () => {
  await edit();
  if (!benchmark) throw new Error("Put the benchmark's error right first.");
  await showReport("/evaluate", { benchmark, run, thresholds: thresholds() }, "");
});
on("open-report", "change", "report", async (input) => {
  const report = await chosen(input);
  await showReport("/saved", { report }, `${report.name}, as it was saved. It has not been graded again.`);
});
on("download-report", "click", "report", async () => download(await ask(shown.action, { ...shown.request, format: byId("format").value })));
on("copy", "click", "report", async (button) => {
  await navigator.clipboard.writeText(byId("command").textContent);
  button.textContent = "Copied";
});
addEventListener("beforeunload", (event) => hasUnsavedEdits() && event.preventDefault());
within("benchmark", openBundled);
