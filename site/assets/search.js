// Puts the records that hold the query as a message above the theme's own search results.
// The theme ranks by words, which Chroma's messages share, and reads their punctuation as syntax.

import { element } from "./dom.js";
import { loadExplainer, pageOf } from "./explain.js";

const MOST = 5;
// Enter follows the result with the highest score.
const TOP_SCORE = 1e9;

const input = document.querySelector("[data-md-component=search-query]");
const pinned = element("ol", { className: "md-search-result__list exact" });
// The theme takes the first child for its count and the last for its own list.
document.querySelector(".md-search-result__meta").after(pinned);

async function update() {
  const explainer = await loadExplainer();
  const query = input.value;
  const { sure, matches } = explainer.explain(query);
  const matched = sure ? matches.map((match) => match.record) : [];
  const holding = explainer.containing(query);
  // A name, such as a rule's code, has a page of its own among the theme's results.
  const isName = matches.length > 0 && sure && !matches[0].message;
  const records = isName ? [] : [...new Set([...matched, ...holding])];
  pinned.replaceChildren(...records.slice(0, MOST).map(item));
}

function item(record, index) {
  const article = element(
    "article",
    { className: "md-search-result__article md-typeset" },
    element("div", { className: "md-search-result__icon md-icon" }),
    element("h1", {}, record.title),
    element("p", {}, "Has this message"),
  );
  article.dataset.mdScore = TOP_SCORE - index;
  const link = { className: "md-search-result__link", href: pageOf(record), tabIndex: -1 };
  return element("li", { className: "md-search-result__item" }, element("a", link, article));
}

input.addEventListener("input", () => {
  update();
  input.dispatchEvent(new Event("keyup")); // the theme misses text that is pasted with the mouse
});
input.addEventListener("focus", update);
input.form.addEventListener("reset", () => pinned.replaceChildren());
if (input.value) update(); // from ?q= in the address
