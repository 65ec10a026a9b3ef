"use strict";
// Catalog names and calls are untrusted. They reach the page only as text nodes and attribute values.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const DAY = 86_400_000;

const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
// Rounded down, so that 100% means all.
const percent = (part, whole) => (whole ? Math.floor((100 * part) / whole) : 0);
const utc = (time) => new Date(time).toISOString();
const dayOf = (time) => utc(time).slice(0, 10);
const minuteOf = (time) => utc(time).slice(0, 16).replace("T", " ");
const words = (key) => key.replace(/[-_]/g, " ").replace(/\bpii\b/, "PII").replace(/^./, (first) => first.toUpperCase());
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const everyVerdict = (counts) => counts.allow + counts.ask + counts.deny;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) if (child || child === 0) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const empty = (message) => html("p", { class: "empty" }, message);

/** A table that starts with `first` rows, and has a button for more. */
function table(kind, headings, items, cells, first = 10) {
  const body = html("tbody", {});
  const more = html("button", { type: "button" }, "Show more");
  const extent = html("small", { role: "status", tabindex: -1 });
  const extend = (count) => {
    for (const item of items.slice(body.rows.length, body.rows.length + count)) {
      body.append(html("tr", {}, cells(item).map((cell, at) => html("td", { "data-label": headings[at] }, cell))));
    }
    more.hidden = body.rows.length === items.length;
    if (items.length > first) extent.textContent = `Showing ${number(body.rows.length)} of ${number(items.length)}.`;
  };
  more.addEventListener("click", () => {
    extend(200);
    if (more.hidden) extent.focus();
  });
  extend(first);
  const head = html("thead", {}, html("tr", {}, headings.map((heading) => html("th", { scope: "col" }, heading))));
  return html("div", {}, html("table", { class: kind }, head, body), more, extent);
}

