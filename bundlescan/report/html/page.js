"use strict";
const [filter, changed, all, theme, shown] = ["filter", "changed", "all", "theme", "shown"].map((id) =>
  document.getElementById(id),
);
const items = [...document.querySelectorAll(".item")].map((element) => ({
  element,
  text: `${element.textContent} ${element.dataset.names ?? ""}`.toLowerCase(),
}));

function update() {
  const words = filter.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const { element, text } of items) {
    // A search looks through the unwatched facts too.
    const wanted = all.checked || words.length > 0 || !element.classList.contains("extra");
    const kept = !changed.checked || element.classList.contains("changed");
    element.hidden = !(wanted && kept && words.every((word) => text.includes(word)));
  }
  const facts = items.filter(({ element }) => element.tagName === "TR");
  shown.textContent = `${facts.filter(({ element }) => !element.hidden).length} of ${facts.length} facts shown ·`;
}

function reveal(id) {
  const change = document.getElementById(id);
  if (change) Object.assign(change, { open: true, hidden: false }).scrollIntoView();
}

for (const control of [filter, changed, all]) control.addEventListener("input", update);
document.addEventListener("click", (event) => reveal(event.target.closest("a[href]")?.hash.slice(1)));
theme.addEventListener("click", () => {
  const root = document.documentElement;
  const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
});
update();
reveal(location.hash.slice(1));
