// The three charts. No name or label of the user's reaches Plotly, which would read markup in it.

const INK = "#1c2127";
const UNIT = [-0.02, 1.02];

function chart(id, traces, x, y, more = {}) {
  const element = document.getElementById(id);
  const axis = ({ title, ...own }) => ({
    title: { text: title, standoff: 8 },
    gridcolor: "#eceef1",
    linecolor: "#aab2bb",
    zeroline: false,
    automargin: true,
    ...own,
  });
  const [width, height] = [element.clientWidth, element.clientHeight];
  const layout = {
    width,
    height,
    margin: { l: 56, r: 22, t: 8, b: 44 },
    font: { family: "system-ui, sans-serif", size: 13, color: INK },
    showlegend: false,
    xaxis: axis(x),
    yaxis: axis(y),
    ...more,
  };
  Plotly.react(element, traces, layout, { staticPlot: true });
  for (const picture of element.querySelectorAll(".main-svg")) {
    picture.setAttribute("viewBox", `0 0 ${width} ${height}`);
  }
}

const line = (x, y, style, opacity = 1) => ({ x, y, mode: "lines", line: { simplify: false, ...style }, opacity });
const noSkill = (y) => line([0, 1], y, { color: "#6b6b6b", width: 1.2, dash: "dot" });
const dot = (x, y, color) => ({
  x: [x],
  y: [y],
  mode: "markers",
  cliponaxis: false,
  marker: { color, size: 12, line: { color: INK, width: 1.5 } },
});
const share = (title) => ({ title, range: UNIT, dtick: 0.2, tickformat: ".0%" });

// `others` are drawn faintly behind `chosen`. Each has a colour and its fpr, recall and precision.
function drawCurves(chosen, others, point, prevalence) {
  const lines = (x, y, shape) => [
    ...others.map((each) => line(each[x], each[y], { color: each.colour, width: 1.3, shape }, 0.55)),
    line(chosen[x], chosen[y], { color: chosen.colour, width: 2.4, shape }),
    dot(point[x], point[y], chosen.colour),
  ];
  chart("roc", [noSkill([0, 1]), ...lines("fpr", "recall", "linear")], share("False positive rate"), share("Recall"));
  const level = noSkill([prevalence, prevalence]);
  chart("pr", [level, ...lines("recall", "precision", "vh")], share("Recall"), share("Precision"));
}

function drawHistogram(bins, cut, flagsHigh) {
  const [low, high] = bins.range;
  const [start, end] = [low - (high - low) / 50, high + (high - low) / 50];
  const bars = (heights, color, side) => {
    const width = bins.left.map((left, k) => (bins.right[k] - left) / (bins.hasLevels ? 2 : 1));
    const x = bins.left.map((left, k) => left + width[k] * (bins.hasLevels ? side + 0.5 : 0.5));
    return { type: "bar", x, y: heights, width, marker: { color, line: { width: 0 } }, opacity: 0.6 };
  };
  const upright = { yref: "paper", y0: 0, y1: 1, x0: cut };
  const shapes = [
    { ...upright, type: "rect", x1: flagsHigh ? end : start, fillcolor: "#fdf1cf", line: { width: 0 }, layer: "below" },
    { ...upright, type: "line", x1: cut, line: { color: INK, width: 1.5 } },
  ];
  const ticks = bins.ticks.length ? { tickvals: bins.ticks, ticktext: bins.tickLabels, tickangle: 0 } : {};
  chart(
    "histogram",
    [bars(bins.negatives, "#7a8591", 0), bars(bins.positives, "#332288", 1)],
    { title: bins.title, range: [start, end], showgrid: false, ticks: "outside", exponentformat: "e", ...ticks },
    { title: "Share of the class", tickformat: "~%", rangemode: "tozero" },
    { barmode: "overlay", shapes },
  );
}
