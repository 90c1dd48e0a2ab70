// The slider, the buttons and the figures beside them. The counts at each stop come from the library; all that
// is done here is to divide them, and to rescale the negatives for another prevalence, as the library does.

const $ = (id) => document.getElementById(id);
const { curves, first, colours, costs } = JSON.parse($("data").textContent);
const state = { curve: curves[first], prevalence: null, costs };

const prevalenceOf = (curve) => state.prevalence ?? curve.prevalence;
const digits = (value, most) => value.toLocaleString("en-US", { maximumSignificantDigits: most });
const decimals = (value, most) => value.toLocaleString("en-US", { maximumFractionDigits: most });
const count = (value) => (value < 1 ? digits(value, 2) : decimals(value, value < 1000 ? 1 : 0));
const about = (value) => (value < 1 ? digits(value, 2) : decimals(value, 0));

// With the digits that it takes not to show a near miss as 0% or 100%.
function percent(share) {
  if (Number.isNaN(share)) return "undefined";
  const gap = 100 * Math.min(share, 1 - share);
  return `${decimals(100 * share, gap > 0 ? Math.min(Math.max(1, 1 - Math.floor(Math.log10(gap))), 9) : 0)}%`;
}

// A round number of rows that holds at least twenty of the rarer class.
function audience() {
  const prevalence = prevalenceOf(state.curve);
  return Math.max(1000, 10 ** Math.ceil(Math.log10(20 / Math.min(prevalence, 1 - prevalence)) - 1e-9));
}

function pointAt([threshold, tp, fp, fn, tn]) {
  if (state.prevalence !== null) {
    const factor = ((tp + fn) / (fp + tn)) * ((1 - state.prevalence) / state.prevalence);
    [fp, tn] = [fp * factor, tn * factor];
  }
  const each = audience() / (tp + fp + fn + tn);
  const rates = { precision: tp / (tp + fp), recall: tp / (tp + fn), fpr: fp / (fp + tn) };
  return { threshold, tp, fp, fn, tn, ...rates, each, cost: (fp * state.costs[0] + fn * state.costs[1]) * each };
}

function tracePrecision() {
  for (const curve of curves) {
    const odds = (1 - prevalenceOf(curve)) / prevalenceOf(curve);
    curve.precision = curve.recall.map((recall, k) => recall / (recall + odds * curve.fpr[k]));
    curve.precision[0] = curve.precision[1];
  }
}

function ruleOf({ threshold, tp, fp, fn, tn }) {
  if (threshold === "nan" || (threshold.endsWith("inf") && tp + fp === 0)) return "Flag nothing";
  if (threshold.endsWith("inf") && fn + tn === 0) return "Flag everything";
  return `Flag when the score is ${state.curve.sign} ${threshold}`;
}

function sentenceOf({ tp, fp, fn, each }) {
  const are = (rows) => `${about(rows * each)} ${about(rows * each) === "1" ? "is" : "are"}`;
  const flagged = tp + fp ? `${are(tp + fp)} flagged and ${are(tp).replace(" ", " of those ")} right` : "none is flagged";
  const missed = fn ? are(fn) : "none is";
  return `Of every ${count(audience())} rows, ${flagged}. Of the ${about((tp + fn) * each)} positives, ${missed} missed.`;
}

function show() {
  const { curve } = state;
  const stop = $("slider").valueAsNumber;
  const point = pointAt(curve.stops[stop]);
  const forms = { tp: count, fp: count, fn: count, tn: count, precision: percent, recall: percent, fpr: percent };
  for (const [id, form] of Object.entries({ ...forms, cost: count })) {
    Object.assign($(id), { value: point[id], textContent: form(point[id]) });
  }
  $("rule").textContent = ruleOf(point);
  $("slider").setAttribute("aria-valuetext", ruleOf(point));
  $("sentence").textContent = sentenceOf(point);
  $("cost-title").textContent = `Cost of ${count(audience())} rows`;
  $("matrix-caption").textContent = state.prevalence === null ? curve.caption : "Reweighted to your share of positives";
  for (const button of $("buttons").children) button.ariaPressed = Number(button.value) === stop;
  const others = curves.length > colours ? faint(curve) : curves.filter((each) => each !== curve);
  drawCurves(curve, others, point, prevalenceOf(curve));
  drawHistogram(curve.histogram, curve.cuts[stop], curve.sign === "≥");
}

// With more curves than colours, colour tells only the chosen one from the rest.
const faint = (chosen) => curves.filter((each) => each !== chosen).map((each) => ({ ...each, colour: "#b8bfc7" }));

function go(stop) {
  $("slider").value = stop;
  show();
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function choose(curve) {
  const pressed = $("buttons").querySelector('[aria-pressed="true"]')?.textContent;
  const hasOwnPrevalence = curve.prevalence !== state.curve.prevalence;
  state.curve = curve;
  $("slider").max = curve.stops.length - 1;
  $("buttons").replaceChildren(
    ...curve.buttons.map(([label, stop]) => element("button", { value: stop, onclick: () => go(stop) }, label)),
  );
  $("slider").value = (curve.buttons.find(([label]) => label === pressed) ?? curve.buttons[0] ?? [])[1] ?? 0;
  if (hasOwnPrevalence) $("prevalence").value = ownPercent();
  suppose();
}

const ownPercent = () => Number((100 * state.curve.prevalence).toPrecision(state.curve.prevalence > 0.99 ? 9 : 4));

// A field that is not valid is marked, and its last valid value stays in force.
function read(id, isValid, last) {
  const value = $(id).valueAsNumber;
  $(id).ariaInvalid = !isValid(value);
  return isValid(value) ? value : last;
}

function suppose() {
  const typed = read("prevalence", (value) => value > 0 && value < 100, null);
  if (typed !== null) state.prevalence = typed === ownPercent() ? null : typed / 100;
  state.costs = ["fp-cost", "fn-cost"].map((id, k) => read(id, (value) => value >= 0, state.costs[k]));
  $("supposing").textContent = $("what-if").querySelector('[aria-invalid="true"]')
    ? "Give a share above 0 and below 100, and costs of 0 or more. Until then the last valid ones are used."
    : state.prevalence === null
      ? "Change the share of positives: the ROC curve stands still, and precision moves."
      : `Supposing ${percent(state.prevalence)} positives, where the data has ${percent(state.curve.prevalence)}. ` +
        "The buttons above and the rest of the page are still for the data.";
  tracePrecision();
  show();
}

function reset() {
  $("prevalence").value = ownPercent();
  [$("fp-cost").value, $("fn-cost").value] = costs;
}

function goToCheapest() {
  const each = state.curve.stops.map((stop) => pointAt(stop).cost);
  const least = Math.min(...each);
  go(state.curve.sign === "≥" ? each.lastIndexOf(least) : each.indexOf(least)); // the strictest wins a tie
}

for (const curve of curves) {
  if (curves.length > colours) curve.colour = curves[0].colour;
  const radio = element("input", { type: "radio", name: "curve", checked: curve === state.curve });
  radio.onchange = () => choose(curve);
  const swatch = curves.length > colours ? " " : element("i", { style: `color: ${curve.colour}` });
  $("curves").append(element("label", {}, radio, swatch, curve.name));
}
$("slider").oninput = show;
$("what-if").oninput = suppose;
$("cheapest").onclick = goToCheapest;
$("reset").onclick = () => {
  reset();
  suppose();
};
addEventListener("resize", show);
reset();
choose(state.curve);
