const NO_CALLS =
  "No calls are recorded yet. Run `hedgerow doctor` to check that the hook is installed, work with your agent, and make this report again.";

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
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "The checks by day. The figures follow in a table." },
    svg("pattern", hatch, svg("path", { d: "M0 0V4" })),
    [0, step, 2 * step].flatMap((count) => [
      svg("path", { class: "grid", d: `M${left} ${y(count)}H${width}` }),
      svg("text", { x: left - 6, y: y(count) + 4, "text-anchor": "end" }, number(count)),
    ]),
  );
  const labelEvery = Math.ceil(90 / slot);
  bars.forEach((bar, at) => {
    const x = left + slot * (at + 0.5);
    const group = svg("g", {}, svg("title", {}, [bar.day, ...Object.entries(VERDICTS).map(([verdict, label]) => `${label}: ${bar[verdict]}`)].join(", ")));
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
  if (!data.days.length) return byId("chart").append(empty(plain ? "Nothing is recorded." : NO_CALLS));
  drawChart();
  addEventListener("resize", drawChart);
  const cells = (day) => [day.day, ...Object.keys(VERDICTS).map((verdict) => number(day[verdict]))];
  const figures = table("figures", ["Day", ...Object.values(VERDICTS)], [...data.days].reverse(), cells);
  byId("chart-figures").append(html("details", {}, html("summary", {}, "The figures"), figures));
}

function showPrompts() {
  const cells = ({ rule_id, asks, ran }) =>
    [plain ? ruleName(rule_id) : [rule_id, html("small", {}, data.rules[rule_id])], number(asks), `${number(ran)} (${percent(ran, asks)}%)`];
  byId("prompts").append(
    data.prompts.length
      ? table("figures", [plain ? "Reason" : "Rule", "Times", "Then ran"], data.prompts, cells, 5)
      : empty("No rule asked for approval."),
  );
}
