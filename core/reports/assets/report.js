// Search a report's list of cases, and show a few at a time. The cards were drawn and escaped with the page.
"use strict";

const FIRST = 10;
const MORE = 50;
const PREFIX = "case-"; // of an anchor
const ESCAPES = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#x27;" };

const escaped = (text) => text.replace(/[&<>"']/g, (character) => ESCAPES[character]);
const comparable = (text) => text.normalize().toLowerCase().replace(/\s+/g, " ");
const once = (work) => {
  let result;
  return () => (result ??= work());
};

async function unpack(script) {
  const bytes = Uint8Array.from(atob(script.textContent), (character) => character.charCodeAt(0));
  const cards = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).text();
  return cards.split("\0");
}

// Each case is { anchor, html(), words() }. A pack is opened when one of its cases is first needed.
function casesOf(list) {
  const plain = [...list.querySelectorAll(".case")].map((card) => {
    const html = card.outerHTML;
    const words = comparable(escaped(card.textContent));
    return { anchor: card.lastElementChild.id, html: () => html, words: () => words };
  });
  const packed = [...document.querySelectorAll("script[data-anchors]")].flatMap((script) => {
    const cards = once(() => unpack(script));
    return script.dataset.anchors.split(" ").map((anchor, place) => {
      const html = async () => (await cards())[place];
      return { anchor, html, words: once(async () => comparable((await html()).replace(/<[^>]*>/g, ""))) };
    });
  });
  return [...plain, ...packed];
}

// A link that was typed by hand may have a bare percent sign.
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

const idOf = (each) => decoded(each.anchor.slice(PREFIX.length));

function enliven(list) {
  const [find, input, count, cards, more] = [".find", "input", "output", ".cards", "button"].map((part) =>
    list.querySelector(part),
  );
  const cases = casesOf(list);
  let found = cases;
  let turn = 0; // only the latest request may draw

  async function show(chosen, from, number, opensFirst = false) {
    const mine = ++turn;
    const html = await Promise.all(chosen.slice(from, from + number).map((each) => each.html()));
    if (mine !== turn) return;
    found = chosen;
    if (from === 0) cards.replaceChildren();
    cards.insertAdjacentHTML("beforeend", html.join(""));
    const [shown, total] = [cards.children.length, found.length].map((value) => value.toLocaleString("en"));
    count.value = found.length ? `Showing ${shown} of ${total}${found === cases ? "" : " found"}` : "No case matches.";
    list.dataset.shown = cards.children.length < cases.length ? `${shown} of ${cases.length.toLocaleString("en")}` : "";
    more.hidden = cards.children.length >= found.length;
    if (opensFirst) cards.firstElementChild.open = true;
  }

  async function search() {
    const mine = ++turn;
    const query = comparable(input.value.trim());
    if (!query) return show(cases, 0, FIRST);
    count.value = "Searching...";
    const [named, others, wanted] = [[], [], escaped(query)];
    for (const each of cases) {
      const id = idOf(each);
      if (id === input.value.trim()) named.unshift(each);
      else if (comparable(id) === query) named.push(each);
      else if ((await each.words()).includes(wanted)) others.push(each);
      if (mine !== turn) return;
    }
    return show([...named, ...others], 0, FIRST, named.length > 0 || others.length === 1);
  }

  async function followLink() {
    if (!location.hash.startsWith(`#${PREFIX}`)) return;
    const id = idOf({ anchor: location.hash.slice(1) });
    const linked = cases.find((each) => idOf(each) === id);
    if (!linked) {
      count.value = `This report has no case with the id "${id}".`;
      find.hidden = false;
      return find.scrollIntoView();
    }
    const { anchor } = linked;
    if (!document.getElementById(anchor)) {
      input.value = id;
      await show([linked], 0, 1);
    }
    const card = document.getElementById(anchor).parentElement;
    for (let fold = card; fold; fold = fold.parentElement.closest("details")) fold.open = true;
    card.firstElementChild.focus();
    card.scrollIntoView();
  }

  input.addEventListener("input", search);
  more.addEventListener("click", async () => {
    const shown = cards.children.length;
    await show(found, shown, MORE);
    cards.children[shown]?.firstElementChild.focus();
  });
  addEventListener("hashchange", followLink);
  find.hidden = cases.length <= FIRST;
  show(cases, 0, FIRST).then(followLink);
}

addEventListener("DOMContentLoaded", () => document.querySelectorAll(".cases").forEach(enliven));

// In a notebook's frame, a link to a part of the page would otherwise load the notebook itself.
addEventListener("click", (event) => {
  const link = event.target.closest("a");
  if (!link || location.protocol !== "about:") return;
  event.preventDefault();
  location.hash = link.hash;
});
