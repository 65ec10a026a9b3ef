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
    return [plain && measure === "domain" ? "Client" : words(measure), trend(shares), `${shares[0]}%`, `${shares.at(-1)}%`];
  };
  return html(
    "div",
    { class: "card" },
    html("h3", {}, domain ?? "No domain"),
    html("small", {}, `${counted(latest.datasets, plain ? "table" : "dataset")} · ${counted(points.length, plain ? "review" : "scan")} since ${dayOf(points[0].time)}`),
    table("figures", [plain ? "Have" : "Coverage", "Trend", "First", "Latest"], Object.keys(latest.measures), cells),
  );
}

/** Why the list of gaps may be shorter than the truth. */
function doubts({ scanned_at, whole_at, failed_at, is_unread, is_reopened }) {
  const scan = plain ? "review" : "scan";
  return [
    is_unread && `What the ${scan}s found could not be read in full.`,
    failed_at && `The last ${scan}, at ${minuteOf(failed_at)} UTC, could not read everything.`,
    scanned_at && is_reopened && `A repair was undone after the last ${scan}. Its gaps are open again, and are not listed.`,
    scanned_at && !whole_at && `No complete ${scan} is recorded, so there may be gaps that are not listed.`,
    whole_at && whole_at !== scanned_at && `The last complete ${scan} was at ${minuteOf(whole_at)} UTC. Later ones looked at only a part.`,
  ].filter(Boolean);
}

function showCatalog() {
  const { scanned_at, open, unnamed, set_aside, queue, repairs, coverage, client_id } = data.steward;
  const unsure = doubts(data.steward);
  const scan = client_id ? `\`hedgerow scan --client ${client_id}\`` : "`hedgerow scan` with no filter";
  const next = plain ? "" : ` Run ${scan} in the folder where you made this report, and make it again.`;
  const listed = queue.length < open ? ` The ${number(queue.length)} most severe are listed.` : "";
  const found = unsure.length ? (open ? `at least ${counted(open, "open gap")}` : "the gaps are not known") : counted(open + unnamed, "open gap");
  const unlisted = [
    unnamed > 0 && ` Not listed: ${counted(unnamed, "gap")} in tables that seem to be yours, and are not yet assigned to you.`,
    set_aside > 0 && ` ${plain ? "Set aside without a repair" : "Waived or dismissed"}, and not counted: ${counted(set_aside, "gap")}.`,
  ].filter(Boolean).join("");
  byId("scanned").textContent = scanned_at
    ? `Last ${plain ? "reviewed" : "scanned"} ${minuteOf(scanned_at)} UTC: ${found}.${listed}${unlisted}`
    : `No ${plain ? "review" : "scan"} is at hand, so the gaps are not known.${unsure.length ? "" : next}`;
  byId("doubts").hidden = !unsure.length;
  byId("doubts").textContent = unsure.join(" ") + next;
  byId("purpose").hidden = !plain;
  fill(byId("coverage"), {}, coverage.filter(({ points }) => points.length).map(coverageCard));

  const place = ({ asset, column }) => (column ? `${asset}, column ${column}` : asset);
  const gap = (item) => [
    [gapName(item.kind), html("small", {}, words(item.severity))],
    [place(item), item.client && html("small", {}, item.client)],
    environmentName(item.environment),
    item.reason ?? GAPS[item.kind][1],
    ...(plain ? [] : [item.command ? html("code", {}, item.command) : "For review. No command mends it."]),
  ];
  const headings = plain ? ["Gap", "Table", "Kind of data", "Why"] : ["Gap", "Asset", "Environment", "Reason", "To mend it"];
  const clear = unlisted ? "None is listed." : `No gap is open${plain ? " in the tables that are known to be yours" : ""}.`;
  const none = scanned_at && !unsure.length ? clear : "Not known.";
  byId("queue").append(queue.length ? table("rows gaps", headings, queue, gap) : empty(none));

  const what = ({ kind, closes }) => (closes ? REPAIRS[kind] + (closes > 1 ? `, ${counted(closes, "gap")}` : "") : "Created");
  const result = ({ outcome }) => (plain ? { verified: "Done and checked", unverified: "Not confirmed" }[outcome] ?? "Not done" : words(outcome));
  const repair = (item) => [minuteOf(item.time), what(item) + (item.undo ? " (undo)" : ""), place(item), item.by, result(item)];
  byId("repairs").append(
    repairs.length
      ? table("rows", ["Time", "Repair", plain ? "Where" : "Asset", "By", "Outcome"], [...repairs].reverse(), repair)
      : empty(data.steward.is_unread ? "Not known." : `No repairs are recorded.${open && !plain ? " `hedgerow mend` goes through the gaps." : ""}`),
  );
}
