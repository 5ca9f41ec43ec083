// The page holds files as text and shows what Python answers. It parses, hashes and grades nothing.
const unedited = (file) => ({ file, typed: {}, added: 0, removed: [] });
const cases = () => [...byId("editor").querySelectorAll(".case")];
const thresholds = () => Object.fromEntries(boxesOf("thresholds").map((box) => [box.name, box.value]));

const keptFile = recall("benchmark");
let draft = keptFile && { ...unedited(keptFile), ...recall("edits") }; // the benchmark as it was opened, and every edit since
let run = recall("run");
let opened = recall("report"); // a saved report, which is shown in place of the run's
let checked = null; // Python's last answer to the draft: {file, fingerprint, complaints, ...}
let checkedEdits = null; // the edits that it was an answer to
let downloaded = null; // the fingerprint of the benchmark that is safe on disk
let shown = null; // the report on the page: {action, request, commands}
let turn = 0; // an answer that arrives after its inputs have changed is dropped
let timer;

const editsOf = ({ typed, added, removed }) => ({ typed, added, removed });
const spelt = (each) => JSON.stringify(editsOf(each));

function isEdited() {
  if (!draft || spelt(draft) === spelt(unedited())) return false;
  return spelt(draft) !== checkedEdits || checked.file.is_edited || checked.complaints.length > 0;
}

// Edits that Python has not seen cannot be in any download.
function hasUnsavedEdits() {
  return isEdited() && (spelt(draft) !== checkedEdits || checked.complaints.length > 0 || checked.fingerprint !== downloaded);
}

const mayDiscardEdits = () => !hasUnsavedEdits() || confirm("Discard your edits to the benchmark?");

async function drawForm(next, isSameBenchmark = false) {
  const { markup } = await ask("/form", next);
  const folds = () => [...byId("editor").querySelectorAll(isSameBenchmark ? "details" : ":scope > details")];
  const wereOpen = folds().map((fold) => fold.open);
  byId("editor").innerHTML = markup; // escaped by Python
  folds().forEach((fold, index) => (fold.open = wereOpen[index]));
  draft = next;
  if (!isSameBenchmark) remember("benchmark", draft.file);
  remember("edits", editsOf(draft));
  for (const box of boxesOf("editor")) if (box.name in draft.typed) box.value = draft.typed[box.name];
  drawCases();
}

// A removed case stays in its place, struck out, so that it can be put back.
function drawCases() {
  cases().forEach((fold, index) => {
    const isRemoved = fold.classList.toggle("removed", draft.removed.includes(index));
    fold.querySelector("summary").textContent = fold.querySelector("input").value || "(no id)";
    fold.querySelector(".remove").textContent = isRemoved ? "Undo: put this case back" : "Remove this case";
  });
}

function drawBenchmark() {
  const { file, fingerprint, complaints } = checked;
  const name = draft.file.is_example ? "The bundled benchmark" : draft.file.name;
  byId("benchmark-name").textContent = `${name}${file.is_edited ? ", edited" : ""}. Cases: ${checked.cases}.`;
  byId("fingerprint").textContent = complaints.length ? "none, until the errors below are put right" : fingerprint;
  byId("undo-edits").hidden = !isEdited();
  for (const box of boxesOf("thresholds")) box.placeholder = checked.thresholds[box.name] ?? "";
  markBoxes("editor", complaints);
  const items = [...Map.groupBy(complaints, ({ box }) => box)].map(([box, found]) => {
    const item = element("li");
    const onclick = () => reveal(byId("editor").querySelector(box ? `[name="${box}"]` : "#add-case"));
    item.append(element("button", { className: "link", textContent: found[0].place, onclick }), found.map(({ problem }) => problem).join(" "));
    return item;
  });
  byId("complaints").replaceChildren(...items);
}

function drawReport(action, request, reply) {
  shown = reply?.markup ? { action, request, commands: reply.commands } : null;
  const page = new DOMParser().parseFromString(reply?.markup ?? "<main></main>", "text/html"); // escaped by Python
  byId("report").replaceChildren(...page.querySelector("main").children);
  byId("opened").hidden = action !== "/saved";
  byId("download-report").disabled = !shown;
  drawCommand();
}

// What the user does next to a run takes the place of a saved report.
function dropReport() {
  if (!run) return;
  remember("report", (opened = null));
  drawReport();
}

async function drawOpened(report) {
  const reply = await ask("/saved", { report });
  opened = report;
  byId("opened").textContent = `${report.name}, as it was saved. It has not been graded again.`;
  drawReport("/saved", { report }, reply);
}

function drawCommand() {
  byId("equivalent").hidden = !shown?.commands;
  byId("command").textContent = shown?.commands?.[byId("format").value] ?? "";
}

// Returns Python's answer to the draft as it is now, and shows it unless there has been another edit meanwhile.
async function check() {
  const [file, edits] = [draft.file, spelt(draft)];
  const isCurrent = () => file === draft.file && edits === spelt(draft);
  const answer = await ask("/edit", draft).catch((error) => {
    if (edits !== checkedEdits) byId("fingerprint").textContent = `not known. ${error.message}`;
    throw error;
  });
  if (isCurrent()) {
    [checked, checkedEdits] = [answer, edits];
    drawBenchmark();
  }
  return answer;
}

// Checks the draft and evaluates the run. Returns why there is no report, if there is none.
async function refresh(evaluated) {
  clearTimeout(timer);
  const own = ++turn;
  byId("run-name").textContent = run ? `${run.name}:` : "No run yet.";
  byId("download-run").disabled = !run;
  let obstacle, request, reply;
  try {
    await check();
    if (own !== turn) return;
    byId("outcome").textContent = "";
    if (!run) return "Import a run first, or use the synthetic demo.";
    if (checked.complaints.length) throw new Error("Put the benchmark's errors right first.");
    request = { benchmark: checked.file, run, thresholds: thresholds() };
    // A large run takes seconds, so one that was evaluated just now is not sent again.
    const isKnown = evaluated?.request.benchmark.text === checked.file.text && JSON.stringify(evaluated.request.thresholds) === JSON.stringify(request.thresholds);
    reply = isKnown ? evaluated.reply : await ask("/evaluate", request);
    obstacle = reply.complaints.map(({ place, problem }) => `${place}: ${problem}`).join(" ");
  } catch (error) {
    obstacle = error.message;
  }
  if (own !== turn) return;
  markBoxes("thresholds", reply?.complaints ?? []);
  Object.assign(byId("outcome"), { textContent: obstacle || reply.headline, className: obstacle ? "error" : "" });
  if (!opened) drawReport("/evaluate", request, reply);
  return obstacle;
}

// The report and its command go at once, so that neither outlives its inputs.
function refreshSoon() {
  turn += 1;
  remember("edits", editsOf(draft));
  dropReport();
  clearTimeout(timer);
  timer = setTimeout(refresh, 200);
}

async function openBenchmark(file, message = `Imported ${file.name}.`, nextRun = run) {
  if (!mayDiscardEdits()) return "Your edits are kept.";
  await drawForm(unedited(file));
  remember("run", (run = nextRun));
  dropReport();
  await refresh();
  return message;
}

byId("editor").addEventListener("input", ({ target }) => {
  draft.typed[target.name] = target.value;
  if (target.name.endsWith(".case_id")) drawCases();
  refreshSoon();
});
byId("editor").addEventListener("click", ({ target }) => {
  if (target.id === "add-case") {
    perform("benchmark", async () => {
      await drawForm({ ...draft, added: draft.added + 1 }, true);
      reveal(cases().at(-1).querySelector("textarea"));
      await refresh();
    });
  } else if (target.matches(".remove")) {
    const index = cases().indexOf(target.parentElement);
    draft.removed = draft.removed.includes(index) ? draft.removed.filter((other) => other !== index) : [...draft.removed, index];
    drawCases();
    target.scrollIntoView({ block: "nearest" });
    refreshSoon();
  }
});
byId("thresholds").addEventListener("input", () => {
  remember("thresholds", thresholds());
  refreshSoon();
});
byId("format").addEventListener("change", drawCommand);

onFile("import-benchmark", "benchmark", async (file) => {
  const { complaints } = await ask("/edit", unedited(file));
  if (!complaints.length) return openBenchmark(file);
  Object.assign(byId("mend"), { hidden: false, onclick: () => perform("benchmark", () => openBenchmark(file)) });
  throw new Error([`${file.name} has errors:`, ...complaints.map(({ place, problem }) => `${place}: ${problem}`)].join("\n"));
});
onFile("import-run", "run", async (file) => {
  const { file: benchmark, complaints } = await check();
  if (complaints.length) throw new Error("Put the benchmark's errors right first.");
  const request = { benchmark, run: file, thresholds: thresholds() };
  const reply = await ask("/evaluate", request); // throws before anything changes
  remember("run", (run = file));
  dropReport();
  await refresh({ request, reply });
  return `Imported ${file.name}.`;
});
onFile("open-report", "report", async (report) => {
  await drawOpened(report);
  remember("report", report);
  byId("opened").scrollIntoView();
});
onClick("use-bundled", "benchmark", async () => openBenchmark((await ask("/examples")).benchmark, "The bundled benchmark is in use."));
onClick("undo-edits", "benchmark", () => openBenchmark(draft.file, "Your edits are undone."));
onClick("use-demo", "run", async () => {
  const examples = await ask("/examples");
  return openBenchmark(examples.benchmark, "The demo run and its benchmark are in use. The report is below.", examples.run);
});
onClick("download-benchmark", "benchmark", async () => {
  const { file, fingerprint, complaints } = await check().catch((error) => {
    throw new Error(`Nothing was downloaded. ${error.message}`);
  });
  if (complaints.some(({ is_unread }) => is_unread)) throw new Error("A box cannot be read, and would be lost. Put it right first.");
  downloaded = fingerprint;
  return download(file);
});
onClick("download-run", "run", () => download(run));
onClick("evaluate", "report", async () => {
  dropReport();
  const obstacle = await refresh();
  if (obstacle) throw new Error(obstacle);
  byId("report").focus({ preventScroll: true });
  byId("report").scrollIntoView();
});
onClick("download-report", "report", async () => download(await ask(shown.action, { ...shown.request, format: byId("format").value })));
onClick("copy", "copy", async () => {
  await navigator.clipboard.writeText(byId("command").textContent);
  if (run.is_example) return "Copied.";
  return `Copied. ${hasUnsavedEdits() ? "Download the benchmark, and run" : "Run"} it in the folder that holds these files.`;
});
addEventListener("beforeunload", (event) => (hasUnsavedEdits() || unkept.size > 0) && event.preventDefault());

for (const box of boxesOf("thresholds")) box.value = recall("thresholds")?.[box.name] ?? "";
byId("thresholds").open = Object.values(thresholds()).some(Boolean);
perform("benchmark", async () => {
  await drawForm(draft ?? unedited((await ask("/examples")).benchmark));
  await refresh();
  if (opened) await drawOpened(opened);
});
