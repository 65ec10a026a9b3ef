"use strict";
// Catalog names and calls are untrusted. They reach the page only as text nodes and attribute values.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const VERDICTS = { allow: "Allow", ask: "Ask", deny: "Deny" };
const DAY = 86_400_000;

const number = (value) => value.toLocaleString("en");
const counted = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
// Rounded down, so that 100% means all.
const percent = (part, whole) => (whole ? Math.floor((100 * part) / whole) : 0);
const utc = (time) => new Date(time).toISOString();
const dayOf = (time) => utc(time).slice(0, 10);
const minuteOf = (time) => utc(time).slice(0, 16).replace("T", " ");
const words = (key) => key.replace(/[-_]/g, " ").replace(/\bpii\b/, "PII").replace(/^./, (first) => first.toUpperCase());
const ruleName = (id) => (data.rules[id] ? `${id}: ${data.rules[id]}` : id);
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

function showHeadlines() {
  document.title += `: ${data.client}`;
  byId("client").textContent = data.client;
  const period = [...new Set([data.days[0]?.day, data.days.at(-1)?.day])].join(" to ");
  const about = [period, `Workspace ${data.workspace_id}`, `${words(data.mode)} mode`, `Made ${minuteOf(data.generated_at)} UTC`];
  byId("about").textContent = [...about, data.for_client && "Client copy"].filter(Boolean).join(" · ");
  const total = (label, tone, value) =>
    html("div", { class: tone }, html("dt", {}, label), html("dd", {}, number(sum(data.days, value))));
  byId("totals").append(
    total("Calls recorded", "all", everyVerdict),
    ...Object.entries(VERDICTS).map(([verdict, label]) => total(label, verdict, (day) => day[verdict])),
  );
  const unenforced = data.stops.filter((stop) => !stop.enforced).length;
  byId("unenforced").hidden = !unenforced;
  byId("unenforced").textContent =
    `Not enforced: ${number(unenforced)} of ${counted(data.stops.length, "stop")}. Audit mode records a verdict and lets the call go on.`;
  byId("caveats").hidden = !data.notes.length;
  fill(byId("notes"), {}, data.notes.map((note) => html("li", {}, note)));
}

/** The days in at most `most` periods of equal length, quiet ones included. */
function periods(most) {
  const start = Date.parse(data.days[0].day);
  const offset = ({ day }) => (Date.parse(day) - start) / DAY;
  const span = offset(data.days.at(-1)) + 1;
  const length = span <= most ? 1 : 7 * Math.ceil(span / most / 7);
  const bars = Array.from({ length: Math.ceil(span / length) }, (_, at) => (
    { day: dayOf(start + at * length * DAY), allow: 0, ask: 0, deny: 0 }
  ));
  for (const day of data.days) {
    for (const verdict in VERDICTS) bars[Math.floor(offset(day) / length)][verdict] += day[verdict];
  }
  return { bars, length };
}

function drawChart() {
  const [width, height, left, top, floor] = [Math.max(byId("chart").clientWidth, 240), 200, 46, 10, 178];
  const { bars, length } = periods(Math.floor((width - left) / 8));
  const half = Math.max(...bars.map(everyVerdict), 2) / 2;
  const magnitude = 10 ** Math.floor(Math.log10(half));
  const step = Math.ceil(half / magnitude) * magnitude;
  const y = (count) => floor - ((floor - top) * count) / (2 * step);
  const slot = (width - left) / bars.length;
  const thickness = Math.min(slot * 0.65, 64);
  const hatch = { id: "hatch", width: 4, height: 4, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
  const chart = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Verdicts over time. The figures follow in a table." },
    svg("pattern", hatch, svg("path", { d: "M0 0V4" })),
    [0, step, 2 * step].flatMap((count) => [
      svg("path", { class: "grid", d: `M${left} ${y(count)}H${width}` }),
      svg("text", { x: left - 6, y: y(count) + 4, "text-anchor": "end" }, number(count)),
    ]),
  );
  const labelEvery = Math.ceil(90 / slot);
  bars.forEach((bar, at) => {
    const x = left + slot * (at + 0.5);
    const group = svg("g", {}, svg("title", {}, `${bar.day}: ${bar.allow} allow, ${bar.ask} ask, ${bar.deny} deny`));
    let below = 0;
    for (const verdict of ["deny", "ask", "allow"].filter((verdict) => bar[verdict])) {
      below += bar[verdict];
      const box = { x: x - thickness / 2, y: y(below), width: thickness, height: floor - y(bar[verdict]) };
      // Prepended, so that an outline never covers a thin stop below it.
      group.prepend(svg("rect", { class: verdict, ...box }));
    }
    chart.append(group);
    if (at % labelEvery === 0 && x + 32 < width) chart.append(svg("text", { x, y: height - 5, "text-anchor": "middle" }, bar.day));
  });
  const swatch = (verdict) =>
    svg("svg", { width: 12, height: 12, "aria-hidden": true }, svg("rect", { class: verdict, x: 1, y: 1, width: 10, height: 10 }));
  const keys = Object.entries(VERDICTS).map(([verdict, label]) => html("span", {}, swatch(verdict), label));
  const scale = html("span", {}, `Each bar is ${counted(length, "day")}`);
  byId("chart").replaceChildren(chart, html("p", { class: "legend" }, keys, scale));
}

function showVerdicts() {
  if (!data.days.length) return byId("chart").append(empty("No calls are recorded yet."));
  drawChart();
  addEventListener("resize", drawChart);
  const cells = (day) => [day.day, ...Object.keys(VERDICTS).map((verdict) => number(day[verdict]))];
  const figures = table("figures", ["Day", ...Object.values(VERDICTS)], [...data.days].reverse(), cells);
  byId("chart-figures").append(html("details", {}, html("summary", {}, "The figures"), figures));
}

function showPrompts() {
  const cells = ({ rule_id, asks, ran }) =>
    [[rule_id, html("small", {}, data.rules[rule_id])], number(asks), `${number(ran)} (${percent(ran, asks)}%)`];
  byId("prompts").append(
    data.prompts.length ? table("figures", ["Rule", "Prompts", "Then ran"], data.prompts, cells, 5) : empty("No one was prompted."),
  );
}

function outcome(stop) {
  const result = { ran: "ran", failed: "ran and failed" }[stop.outcome];
  if (!stop.enforced) return result ? `Not enforced; ${result}` : "Not enforced";
  if (stop.verdict === "deny") return result ? `Denied, yet ${result}` : "Blocked";
  return result ? `Asked, then ${result}` : "Asked; no run recorded";
}

function facts(pairs) {
  const known = Object.entries(pairs).filter(([, value]) => value);
  return html("dl", { class: "facts" }, known.flatMap(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]));
}

function lineage(path) {
  const arrow = () => svg("svg", { width: 32, height: 32, "aria-hidden": true }, svg("path", { d: "M2 16H29M23 10l6 6-6 6" }));
  const step = ({ name, kind }, at) =>
    html("li", {}, at > 0 && arrow(), html("span", { class: "node" }, html("small", {}, words(kind)), name));
  return html("ol", { class: "lineage", "aria-label": "Lineage, from upstream to downstream" }, path.map(step));
}

function evidence(match, at, matches) {
  const grounds = ({ rule_id, explanation, alternative, ...rest }) => JSON.stringify(rest);
  const finding = html(
    "div",
    { class: "match" },
    html("strong", {}, at === 0 ? "Decided by " : "Also ", ruleName(match.rule_id)),
    html("p", {}, match.explanation),
  );
  // Several rules often hold for one asset, whose evidence is then shown once.
  if (at > 0 && !match.alternative && grounds(match) === grounds(matches[at - 1])) return finding;
  const about = facts({
    Asset: match.asset,
    Client: match.client,
    "How we know": match.placed_by,
    Columns: match.columns.join(", "),
    URN: match.urns.length > 0 && html("code", {}, match.urns.join("\n")),
    "Safe alternative": match.alternative,
  });
  return fill(finding, {}, [about, match.lineage.map(lineage)]);
}

function stopCard(stop) {
  const { matches } = data.cases[stop.case];
  const [decider] = matches;
  const summary = html(
    "summary",
    {},
    html("span", { class: "badge" }, VERDICTS[stop.verdict]),
    html("span", { class: "subject" }, html("strong", {}, decider?.asset ?? stop.tool), html("small", {}, decider && ruleName(decider.rule_id))),
    html("span", { class: "outcome" }, outcome(stop), html("small", {}, minuteOf(stop.time))),
  );
  const call = facts({
    Call: stop.excerpt && html("code", {}, stop.excerpt),
    Tool: stop.tool,
    "Approved by": stop.approved_by,
    Catalog: [stop.provider, stop.degraded && "could not be fully checked"].filter(Boolean).join("; "),
    Record: html("code", {}, stop.id),
  });
  const tone = `stop ${stop.verdict}${stop.enforced ? " enforced" : ""}`;
  return html("details", { class: tone }, summary, matches.map(evidence), html("div", { class: "call" }, call));
}

/** Every value inside `value`, without the keys, for searching. */
const searchable = (value) =>
  (value && typeof value === "object" ? Object.values(value).map(searchable).join("\n") : String(value ?? "").toLowerCase());
const filters = ["text", "verdict", "rule", "from", "to"].map(byId);
let index;

/** The stops that pass the filters, newest first. */
function matchingStops() {
  const [text, verdict, rule, from, to] = filters.map((filter) => filter.value);
  const terms = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (terms.length) {
    index ??= {
      cases: data.cases.map(({ matches }) => searchable(matches.map((match) => [match, data.rules[match.rule_id]]))),
      stops: data.stops.map((stop) => [stop.id, stop.tool, stop.excerpt, stop.approved_by, outcome(stop)].join("\n").toLowerCase()),
    };
  }
  const [start, end] = [Date.parse(from), Date.parse(to) + DAY];
  const passes = (stop, at) =>
    (!verdict || stop.verdict === verdict) &&
    (!rule || data.cases[stop.case].matches.some((match) => match.rule_id === rule)) &&
    (!from || Date.parse(stop.time) >= start) &&
    (!to || Date.parse(stop.time) < end) &&
    terms.every((term) => index.stops[at].includes(term) || index.cases[stop.case].includes(term));
  return data.stops.filter(passes).reverse();
}

function showStops() {
  let matching;
  let page;
  const turnTo = (wanted) => {
    const size = Number(byId("size").value);
    const pages = Math.max(Math.ceil(matching.length / size), 1);
    page = Math.min(Math.max(Math.trunc(wanted), 1), pages);
    const skipped = (page - 1) * size;
    const shown = matching.slice(skipped, skipped + size);
    const nothing = data.stops.length ? "No stop matches these filters." : "No call was asked about or denied.";
    byId("stops").replaceChildren(...(shown.length ? shown.map(stopCard) : [empty(nothing)]));
    const applied = filters.filter(({ value }) => value).map(({ labels, value }) => `${labels[0].textContent}: ${value}`);
    const range = pages > 1 ? `, showing ${number(skipped + 1)} to ${number(skipped + shown.length)}, newest first` : "";
    const count = `${applied.length ? `${number(matching.length)} of ` : ""}${counted(data.stops.length, "stop")}${range}`;
    byId("count").textContent = count;
    byId("partial").textContent =
      shown.length < data.stops.length ? [`Only some stops are printed: ${count}`, ...applied].join(". ") : "";
    byId("pager").hidden = matching.length <= Number(byId("size").options[0].value);
    Object.assign(byId("page"), { value: page, max: pages });
    byId("pages").textContent = `of ${number(pages)}`;
    byId("newer").setAttribute("aria-disabled", page === 1);
    byId("older").setAttribute("aria-disabled", page === pages);
  };
  const refilter = () => {
    matching = matchingStops();
    turnTo(1);
  };
  const step = (by) => () => {
    const before = page;
    turnTo(page + by);
    if (page !== before) byId("stops-title").focus();
  };
  const rules = new Set(data.cases.flatMap(({ matches }) => matches.map((match) => match.rule_id)));
  fill(byId("rule"), {}, [...rules].sort().map((id) => html("option", { value: id }, ruleName(id))));
  byId("filters").hidden = byId("count").hidden = !data.stops.length;
  byId("filters").addEventListener("input", refilter);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("filters").addEventListener("reset", () => {
    for (const filter of filters) filter.value = "";
    refilter();
  });
  byId("newer").addEventListener("click", step(-1));
  byId("older").addEventListener("click", step(1));
  byId("page").addEventListener("change", ({ target }) => turnTo(Number(target.value)));
  byId("size").addEventListener("change", () => turnTo(1));
  refilter();
}

function trend(shares) {
  const spots = shares.map((share, at) => [shares.length > 1 ? 3 + (64 * at) / (shares.length - 1) : 67, 21 - share * 0.18]);
  const [cx, cy] = spots.at(-1);
  return svg(
    "svg",
    { width: 70, height: 22, role: "img", "aria-label": `From ${shares[0]}% to ${shares.at(-1)}%` },
    svg("polyline", { class: "trend", points: spots.join(" ") }),
    svg("circle", { cx, cy, r: 2.5 }),
  );
}

function coverageCard({ domain, points }) {
  const latest = points.at(-1);
  const cells = (measure) => {
    const shares = points.filter(({ measures }) => measure in measures).map((point) => percent(point.measures[measure], point.datasets));
    return [words(measure), trend(shares), `${shares[0]}%`, `${shares.at(-1)}%`];
  };
  return html(
    "div",
    { class: "card" },
    html("h3", {}, domain ?? "No domain"),
    html("small", {}, `${counted(latest.datasets, "dataset")} · ${counted(points.length, "scan")} since ${dayOf(points[0].time)}`),
    table("figures", ["Coverage", "Trend", "First", "Latest"], Object.keys(latest.measures), cells),
  );
}

function showSteward() {
  const { scanned_at, open, queue, repairs, coverage } = data.steward;
  const place = ({ asset, column }) => (column ? `${asset}, column ${column}` : asset);
  const gap = (item) => [words(item.kind), place(item), item.severity && words(item.severity)];
  const repair = (item) =>
    [minuteOf(item.time), `${words(item.kind)}${item.undo ? " (undo)" : ""}`, place(item), item.by, words(item.outcome)];
  const listed = queue.length < open ? ` The first ${number(queue.length)} are listed.` : "";
  byId("scanned").textContent = scanned_at
    ? `Last scanned ${minuteOf(scanned_at)} UTC: ${counted(open, "open gap")}.${listed}`
    : "No scan is recorded, so the catalog's gaps and coverage are not known.";
  fill(byId("coverage"), {}, coverage.filter(({ points }) => points.length).map(coverageCard));
  byId("queue").append(
    queue.length ? table("rows", ["Gap", "Asset", "Severity"], queue, gap) : empty(scanned_at ? "No gaps to list." : "Not scanned yet."),
  );
  byId("repairs").append(
    repairs.length
      ? table("rows", ["Time", "Repair", "Asset", "By", "Outcome"], [...repairs].reverse(), repair)
      : empty("No repairs are recorded."),
  );
}

function openStopsForPrint() {
  const closed = [...document.querySelectorAll(".stop:not([open])")];
  for (const stop of closed) stop.open = true;
  addEventListener("afterprint", () => closed.forEach((stop) => (stop.open = false)), { once: true });
}

showHeadlines();
showVerdicts();
showPrompts();
showStops();
showSteward();
addEventListener("beforeprint", openStopsForPrint);
