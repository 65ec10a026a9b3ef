const withFate = (...fates) => data.stops.filter(({ fate }) => fates.includes(fate));
const were = (count) => `${number(count)} ${count === 1 ? "was" : "were"}`;
const item = (...parts) => html("li", {}, parts);

function period() {
  const [first, last] = [data.since ?? data.days[0]?.day, data.generated_at].map((time) => time && dayOf(time));
  if (!first) return `up to ${last}`;
  if (first > last) return `from ${first}`;
  return first === last ? `on ${last}` : `from ${first} to ${last}`;
}

function whatHappened() {
  const calls = sum(data.days, everyVerdict);
  const flagged = data.stops.filter(isCall).length;
  if (!calls) return [html("p", {}, `No ${CALL} is recorded. That does not show that none took place.`)];
  const parts = [
    [calls - flagged, `${were(calls - flagged)} within the rules, and went ahead.`],
    ...[
      ["stopped", "stopped, and did not run."],
      ["approved", "approved by a person, and so allowed to run."],
      ["asked", "put to a person, who either said no or did not answer. No run is recorded."],
      ["unenforced", "flagged but not stopped, because the check was set to watch only at the time."],
      ["overridden", "refused, and ran all the same."],
    ].map(([fate, what]) => [withFate(fate).length, `${were(withFate(fate).length)} ${what}`]),
  ];
  const through = withFate("unenforced", "overridden");
  const unfiltered = withFate("unfiltered").length;
  const gotThrough = [
    through.length > 0 && `${counted(through.length, `flagged ${CALL}`)} went ahead without approval. ${byReason(through)}`,
    unfiltered > 0 && `${counted(unfiltered, "search result")} showed an assistant other clients' tables.`,
  ].filter(Boolean);
  const filtered = withFate("filtered").length;
  const reasons = (heading, stops) => stops.length > 0 && html("p", {}, html("strong", {}, heading), byReason(stops));
  return [
    html("p", {}, `${counted(calls, CALL)} ${calls === 1 ? "was" : "were"} checked. Of these:`),
    html("ul", {}, parts.filter(([count]) => count).map(([, text]) => item(text))),
    filtered > 0 && html("p", {}, `Apart from that, other clients' tables were taken out of ${counted(filtered, "search result")} before an assistant saw them.`),
    reasons("What was stopped: ", withFate("stopped")),
    reasons("What a person approved: ", withFate("approved")),
    html(
      "p",
      { class: gotThrough.length ? "notice" : "" },
      html("strong", {}, "Did anything get through? "),
      gotThrough.length ? `Yes: ${gotThrough.join(" ")}` : "Nothing that was flagged is recorded as going ahead without approval.",
    ),
  ];
}

/** Why these were flagged, each reason once. */
function byReason(stops) {
  const counts = new Map();
  for (const { matches } of stops.map((stop) => data.cases[stop.case])) {
    const reason = matches.length ? ruleName(matches[0].rule_id) : "No reason is recorded";
    counts.set(reason, (counts.get(reason) ?? 0) + 1);
  }
  return [...counts].map(([reason, count]) => `${reason} (${count === 1 ? "once" : `${number(count)} times`}).`).join(" ");
}

function notCovered() {
  const days = Object.keys(data.unenforced_days);
  const when = days.length > 1 ? `on ${number(days.length)} days from ${days[0]} to ${days.at(-1)}` : `on ${days[0]}`;
  const mode = plain ? "the check was set to watch only" : "the mode was audit";
  return [
    data.is_incomplete && "Part of the record could not be read, so the figures may be too low. The notes at the end say which part.",
    days.length > 0 && `For ${counted(sum(Object.values(data.unenforced_days), Number), CALL)} ${when}, ${mode}. It recorded what it saw then, and stopped no use of data.`,
    days.length > 0 && data.mode !== "audit" &&
      `When this report was made, ${data.is_partly_unenforced ? "that still held for part of the work" : "the check was set to stop things again"}.`,
    data.mode === "audit" && `When this report was made, ${mode}, and no use of data was being stopped.`,
    data.since && `Whatever happened before ${minuteOf(data.since)} UTC is left out.`,
    "It covers only AI assistants that had the check switched on, on one computer. It leaves out what people did by hand, and any record that was deleted.",
    `It holds the ${CALL}s that used data or were flagged, and not such work as editing a document.`,
    data.workspace_id && "It covers this workspace alone. `--client ID` covers all of a client's.",
    data.client && !data.workspace_id && `It covers the work done for ${data.client}. What an assistant attempted while working for someone else is not in it.`,
    plain && "To protect other clients, it names only tables that are known to be yours. It leaves out commands, file names and people's names.",
  ].filter(Boolean).map((text) => item(text));
}

function showSummary() {
  const title = data.client ?? "All clients";
  document.title += `: ${title}`;
  byId("client").textContent = title;
  const about = [period().replace(/^./, (first) => first.toUpperCase()), data.workspace_id && `Workspace ${data.workspace_id}`, !plain && data.mode && `${words(data.mode)} mode`];
  byId("about").textContent = [...about, `Made ${minuteOf(data.generated_at)} UTC`].filter(Boolean).join(" · ");
  for (const node of document.querySelectorAll("[data-plain]")) if (plain) node.textContent = node.dataset.plain;
  byId("opening").hidden = !plain;
  if (plain) byId("opening").textContent =
    `This report is for ${title}. It shows what AI coding assistants did with data while working for you ${period()}. ` +
    "An automatic safety check looks at each use of data beforehand, and can let it pass, hold it for a person's approval, or stop it. " +
    "Its purpose is to keep each client's data apart, and to protect live data from mistakes.";
  fill(byId("happened"), {}, whatHappened());
  fill(byId("uncovered"), {}, notCovered());
  const total = (label, tone, value) =>
    html("div", { class: tone }, html("dt", {}, label), html("dd", {}, number(sum(data.days, value))));
  byId("totals").append(
    total(`${words(CALL)}s recorded`, "all", everyVerdict),
    ...Object.entries(VERDICTS).map(([verdict, label]) => total(label, verdict, (day) => day[verdict])),
  );
  byId("caveats").hidden = !data.notes.length;
  fill(byId("notes"), {}, data.notes.map((note) => item(note)));
}
