const callsOf = ({ fates }, ...wanted) => sum(Object.entries(fates), ([fate, count]) => (!wanted.length || wanted.includes(fate) ? count : 0));
const wentAhead = (reach) => callsOf(reach, "approved", "unenforced", "overridden");
const MOST_DRAWN = 20;

/** Three columns of names, with a line for each reach. A line's width grows with its calls. */
function reachPicture(reaches) {
  const [width, row, box] = [1000, 40, [190, 340, 190]];
  const lefts = [1, 330, 809];
  const columns = ["from", "by", "to"].map((key) => [...new Set(reaches.map((reach) => reach[key]))]);
  const height = row * Math.max(...columns.map(({ length }) => length));
  const y = (column, name) => 24 + (height * (columns[column].indexOf(name) + 0.5)) / columns[column].length;
  const line = (reach) => {
    const ys = [reach.from, reach.by, reach.to].map((name, column) => y(column, name));
    const leg = (at) => {
      const [start, end] = [lefts[at] + box[at], lefts[at + 1]];
      return `M${start} ${ys[at]}C${(start + end) / 2} ${ys[at]} ${(start + end) / 2} ${ys[at + 1]} ${end} ${ys[at + 1]}`;
    };
    const look = { class: wentAhead(reach) ? "through" : "held", d: leg(0) + leg(1), "stroke-width": 2 + Math.log2(callsOf(reach)) };
    return svg("path", look, svg("title", {}, `${reach.from} to ${reach.to} (${reach.by}): ${counted(callsOf(reach), "call")}`));
  };
  const node = (column) => (name) => {
    const most = Math.floor(box[column] / 7.5);
    return svg(
      "g",
      {},
      svg("title", {}, name),
      svg("rect", { x: lefts[column], y: y(column, name) - 14, width: box[column], height: 28, rx: 6 }),
      svg("text", { x: lefts[column] + 8, y: y(column, name) + 4 }, name.length > most ? `…${name.slice(1 - most)}` : name),
    );
  };
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height + 26}`, role: "img", "aria-label": "Who reached for whose data. The figures follow in a table." },
    ["Sessions for", "Connection or folder", "Data of"].map((heading, column) => svg("text", { class: "heading", x: lefts[column], y: 14 }, heading)),
    reaches.map(line),
    columns.flatMap((names, column) => names.map(node(column))),
  );
}

function showReaches() {
  byId("reach").hidden = plain;
  if (plain) return;
  const reaches = [...data.reaches].sort((a, b) => callsOf(b) - callsOf(a));
  if (!reaches.length) return byId("reaches").append(empty("No recorded call reached for another client's data."));
  const cells = (reach) => [reach.from, reach.by, reach.to, number(callsOf(reach)), number(wentAhead(reach))];
  const drawn = reaches.length > MOST_DRAWN ? ` The ${MOST_DRAWN} most frequent are drawn.` : "";
  byId("reaches").append(
    reachPicture(reaches.slice(0, MOST_DRAWN)),
    html("small", {}, `A solid line means that some calls went ahead, and a dashed one that none did.${drawn}`),
    table("rows", ["Sessions for", "Connection or folder", "Data of", "Calls", "Went ahead"], reaches, cells),
  );
}
