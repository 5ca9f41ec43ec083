const results = document.getElementById("results-table");

function toggle(button) {
  const isOpen = button.closest("tbody").classList.toggle("open");
  button.setAttribute("aria-expanded", isOpen);
}

function sortBy(heading) {
  const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const key = (group) => group.rows[0].cells[heading.cellIndex].dataset.sort;
  const groups = [...results.tBodies];
  const sortable = groups.filter((group) => key(group) !== undefined);
  const isNumeric = sortable.every((group) => !isNaN(key(group)));
  const compare = isNumeric ? (a, b) => a - b : new Intl.Collator("en", { numeric: true }).compare;
  sortable.sort((a, b) => sign * compare(key(a), key(b)));
  // A run without a figure, such as an invalid one, stays last in both directions.
  results.append(...sortable, ...groups.filter((group) => key(group) === undefined));
}

results?.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button) button.closest("thead") ? sortBy(button.closest("th")) : toggle(button);
});

// A link to a result or a change holds its run's id. Once the page no longer lists that, it leads to the model's latest on that protocol.
function linkedTo(id) {
  const job = (runId) => runId.match(/^(?:change\/)?[\d-]{10}__(.+)__r\d+/)?.[1];
  const latest = () => [...(results?.tBodies ?? [])].find((group) => job(id) && job(group.id) === job(id));
  return document.getElementById(id) ?? latest();
}

function reveal() {
  const target = linkedTo(location.hash.slice(1));
  if (!target) return;
  const closed = target.closest("#results-table > tbody")?.querySelector("[aria-expanded=false]");
  if (closed) toggle(closed);
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  target.scrollIntoView();
  if (target.matches("tbody")) target.querySelector("button").focus();
}

addEventListener("hashchange", reveal);
// Following the same link again changes no address.
addEventListener("click", (event) => event.target.closest("a")?.href === location.href && reveal());
reveal();
