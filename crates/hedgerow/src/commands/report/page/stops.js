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
    html("strong", {}, at === 0 ? (plain ? "Flagged for: " : "Decided by ") : plain ? "Also for: " : "Also ", ruleName(match.rule_id)),
    match.explanation && html("p", {}, match.explanation),
  );
  // Several rules often hold for one asset, whose evidence is then shown once.
  if (at > 0 && !match.alternative && grounds(match) === grounds(matches[at - 1])) return finding;
  if (plain) return fill(finding, {}, [facts({ Data: match.asset, "Sensitive columns": match.columns.join(", ") })]);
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
    html("span", { class: "badge" }, verdictName(stop)),
    html("span", { class: "subject" }, html("strong", {}, decider?.asset ?? stop.tool), html("small", {}, decider && ruleName(decider.rule_id))),
    html("span", { class: "outcome" }, outcome(stop), html("small", {}, minuteOf(stop.time))),
  );
  const call = plain ? facts({ "Approved by": stop.approved_by, Reference: stop.id }) : facts({
    "Session for": !data.client && stop.from,
    Call: stop.excerpt && html("code", {}, stop.excerpt),
    Tool: stop.tool,
    "Approved by": stop.approved_by,
    Catalog: [stop.provider, stop.degraded && "could not be fully checked"].filter(Boolean).join("; "),
    Record: html("code", {}, stop.id),
  });
  const tone = `stop ${isCall(stop) ? stop.verdict : "allow"}${stop.enforced ? " enforced" : ""}`;
  return html("details", { class: tone }, summary, matches.map(evidence), html("div", { class: "call" }, call));
}

/** Every value inside `value`, without the keys, for searching. */
const searchable = (value) =>
  (value && typeof value === "object" ? Object.values(value).map(searchable).join("\n") : String(value ?? "").toLowerCase());
const filters = ["text", "verdict", "rule", "from", "to"].map(byId);
let index;
const kindOf = (stop) => (isCall(stop) ? stop.verdict : "filter");
const SAID = { ask: "ask asked", deny: "deny denied" };

/** The stops that pass the filters, newest first. */
function matchingStops() {
  const [text, verdict, rule, from, to] = filters.map((filter) => filter.value);
  const terms = text.toLowerCase().split(/\s+/).filter(Boolean);
  if (terms.length) {
    index ??= {
      cases: data.cases.map(({ matches }) => searchable(matches.map((match) => [match, ruleName(match.rule_id)]))),
      stops: data.stops.map((stop) =>
        searchable([stop.id, stop.tool, stop.excerpt, stop.approved_by, stop.from, minuteOf(stop.time), verdictName(stop), SAID[kindOf(stop)], outcome(stop)]),
      ),
    };
  }
  const [start, end] = [Date.parse(from), Date.parse(to) + DAY];
  const passes = (stop, at) =>
    (!verdict || kindOf(stop) === verdict) &&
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
    const nothing = data.stops.length ? `No ${STOP} matches these filters.` : `No recorded ${CALL} was flagged.`;
    byId("stops").replaceChildren(...(shown.length ? shown.map(stopCard) : [empty(nothing)]));
    const applied = filters.filter(({ value }) => value).map(({ labels, value }) => `${labels[0].textContent}: ${value}`);
    const range = pages > 1 ? `, showing ${number(skipped + 1)} to ${number(skipped + shown.length)}, newest first` : "";
    const count = `${applied.length ? `${number(matching.length)} of ` : ""}${counted(data.stops.length, STOP)}${range}`;
    byId("count").textContent = count;
    byId("partial").textContent =
      shown.length < data.stops.length ? [`Only some ${STOP}s are printed: ${count}`, ...applied].join(". ") : "";
    byId("pager").hidden = matching.length <= Number(byId("size").options[0].value);
    Object.assign(byId("page"), { value: page, max: pages });
    byId("pages").textContent = `of ${number(pages)}`;
    byId("newer").setAttribute("aria-disabled", page === 1);
    byId("older").setAttribute("aria-disabled", page === pages);
  };
  const refilter = () => {
    history.replaceState(filters.map(({ value }) => value), "");
    matching = matchingStops();
    turnTo(1);
  };
  // A browser's own restoring of a form fires no event, so the form has that off, and each entry of the history keeps its filters.
  const restore = () => {
    const before = filters.map(({ value }) => value);
    filters.forEach((filter, at) => (filter.value = history.state?.[at] ?? filter.value));
    if (!matching || filters.some(({ value }, at) => value !== before[at])) refilter();
    else history.replaceState(before, "");
  };
  const step = (by) => () => {
    const before = page;
    turnTo(page + by);
    if (page !== before) byId("stops-title").focus();
  };
  const rules = new Set(data.cases.flatMap(({ matches }) => matches.map((match) => match.rule_id)));
  fill(byId("rule"), {}, [...rules].sort().map((id) => html("option", { value: id }, ruleName(id))));
  const kinds = new Map(data.stops.map((stop) => [kindOf(stop), verdictName(stop)]));
  fill(byId("verdict"), {}, [...kinds].sort().map(([value, label]) => html("option", { value }, label)));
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
  addEventListener("popstate", restore);
  restore();
}

function openStopsForPrint() {
  const closed = [...document.querySelectorAll(".stop:not([open])")];
  for (const stop of closed) stop.open = true;
  addEventListener("afterprint", () => closed.forEach((stop) => (stop.open = false)), { once: true });
}
