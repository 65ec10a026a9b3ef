// The client's copy is read by people who know nothing of hedgerow, so it has words of its own.
const plain = data.for_client;
const CALL = plain ? "action" : "call";
const STOP = plain ? "item" : "stop";
const VERDICTS = plain
  ? { allow: "No objection", ask: "Needed approval", deny: "Against the rules" }
  : { allow: "Allow", ask: "Ask", deny: "Deny" };

const MEANINGS = {
  "ZR-001": "Using another client's sensitive data",
  "ZR-002": "Reading another client's data",
  "ZR-003": "Changing another client's data",
  "ZR-004": "Changing your live data",
  "ZR-005": "Deleting from your live data",
  "ZR-006": "Using a table that is marked as out of date",
  "ZR-007": "Using sensitive data that has no named owner",
  "ZR-008": "Changing data that an important report or table depends on",
  "ZR-011": "Making a change where it was unclear whose data it would reach",
  "ZR-014": "Changing the settings of the safety check itself",
  "ZR-015": "Using a table that is not assigned to any client",
  "ZR-016": "Using a name that could mean more than one table",
  "ZR-017": "Using data while the list of whose data is whose was out of reach",
  "ZR-018": "Doing something that the safety check could not fully read",
  "ZR-019": "Reading a table that the safety check did not recognise",
  "ZR-020": "A search for tables that also found other clients' tables",
  "ZR-021": "Connecting to a server that is not assigned to any client",
};
function ruleName(id) {
  if (plain) return MEANINGS[id] ?? (id === "ZR-000" ? "Doing something while the safety check had failed" : data.rules[id]);
  return data.rules[id] ? `${id}: ${data.rules[id]}` : id;
}

/** For each kind of gap: its name for a client, and why it matters. */
const GAPS = {
  "pii-untagged": ["Personal data is not labelled", "The column looks like personal data, and has no label that says so."],
  "missing-domain": ["Not assigned to a client", "Nothing says whose it is."],
  "missing-owner": ["No owner", "Nobody is named as responsible for it."],
  "deprecated-in-use": ["Out of date, but still used", "It is marked as out of date, and something still reads it."],
  "missing-description": ["No description", "Nothing says what it holds."],
  "missing-assertion": ["No quality check", "It should have a check of its data, and has none."],
  "missing-property": ["A required detail is missing", "It lacks a detail that every such table should have."],
  orphan: ["Not linked to other tables", "No source and no use of it is recorded."],
};
const gapName = (kind) => (plain ? GAPS[kind][0] : words(kind));
const REPAIRS = {
  "pii-untagged": "Labelled personal data",
  "missing-domain": plain ? "Assigned to you" : "Set a domain",
  "missing-owner": "Named an owner",
  "missing-description": "Added a description",
};
const environmentName = (name) => (plain && { PROD: "Live", DEV: "Development" }[name]) || name;

/** What became of a call. Only a host's report shows that one ran. */
function outcome({ fate, outcome, verdict }) {
  const ran = { ran: "ran", failed: "ran and failed" }[outcome];
  const unchecked = plain ? "Not stopped, as the check was set to watch only" : "Not enforced";
  return {
    stopped: verdict === "ask" ? "Stopped for lack of approval" : "Stopped",
    asked: "Declined or left unanswered; no run recorded",
    approved: `Approved${verdict === "allow" ? " beforehand" : ""}${ran ? `, then ${ran}` : "; no run recorded"}`,
    unenforced: `${unchecked}; ${ran ?? "it may have run"}`,
    overridden: `Refused, yet it ${ran}`,
    filtered: "Other clients' results were removed",
    unfiltered: `${unchecked}; other clients' results were shown`,
  }[fate];
}
const isCall = ({ fate }) => !fate.endsWith("filtered");
const verdictName = (stop) => (isCall(stop) ? (stop.verdict === "allow" ? "Approved" : VERDICTS[stop.verdict]) : "Filtered");
