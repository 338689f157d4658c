"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const [filter, onlyChanged, everyDefault] = ["filter", "changed", "all"].map(byId);
const items = all(".item").map((element) => {
  const shown = (element.querySelector("summary") ?? element).textContent;
  const names = [element, element.closest("section")].map((each) => each?.dataset.names ?? "");
  return { element, text: [shown, ...names].join(" ").toLowerCase() };
});

function update() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  const searching = words.length > 0;
  // The two boxes hide rows only. Failures and hazards are hidden by nothing but a search, which then says so.
  for (const { element, text } of items) {
    const extra = element.matches(".extra") && !everyDefault.checked && !searching;
    const steady = element.matches(".steady") && onlyChanged.checked;
    element.hidden = extra || steady || !words.every((word) => text.includes(word));
  }
  for (const part of all(".part, .fold")) {
    part.hidden = (searching || onlyChanged.checked) && !part.querySelector(".item:not([hidden])");
    if (searching && part.matches(".fold")) part.open = true;
  }
  for (const note of all(".filtered")) {
    const hidden = all(".item[hidden]:is(.fails, .waived, .review, .hazard)", note.parentElement).length;
    note.hidden = hidden === 0;
    note.textContent = `The filter hides ${hidden} of this package's failures, hazards and changes to review.`;
  }
  const nothing = (searching || onlyChanged.checked) && items.every(({ element }) => element.hidden);
  byId("shown").textContent = !nothing ? "" : searching ? `Nothing matches “${filter.value}”.` : "Nothing changed.";
}

// Makes the target of a link visible. The browser does the scrolling, so that its history stays right.
function reveal(hash) {
  const target = byId(hash.slice(1));
  for (let each = target; each; each = each.parentElement) {
    each.hidden = false;
    if (each.matches("details")) each.open = true;
  }
  return target;
}

const links = all("a[href^='#']");
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link) return;
  history.replaceState({ link: links.indexOf(link) }, "");
  reveal(link.hash);
});
// What was opened has moved the page, so Back looks for the link that was followed and not for its old position.
addEventListener("popstate", ({ state }) => {
  const link = links[state?.link];
  setTimeout(() => {
    link?.focus({ preventScroll: true });
    (link ?? reveal(location.hash))?.scrollIntoView({ block: link ? "center" : "start" });
  });
});

for (const control of [filter, onlyChanged, everyDefault]) control.addEventListener("input", update);
byId("theme").addEventListener("click", () => {
  const root = document.documentElement;
  const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
});
update();
reveal(location.hash)?.scrollIntoView();
