// Reading the form, and writing the answer. Names and levels only ever pass through textContent.

const MILLISECONDS_A_DAY = 86400000;
const byId = id => document.getElementById(id);
const form = document.querySelector("form");
const fields = [...form.querySelectorAll("[data-column]")].map(box => {
  const column = Number(box.dataset.column), term = encoding.source.indexOf(column);
  const isMeasured = encoding.shows[term] === encoding.asNumber;
  return {
    box, column, kind: box.dataset.kind, control: box.querySelector("input, select"),
    low: Number(box.dataset.low), high: Number(box.dataset.high), term: isMeasured ? term : null,
  };
});

const rounded = (value, digits = 4) => String(Number(value.toPrecision(digits))).replace("-", "−");
const counted = count => `${count} ${count === 1 ? "field is" : "fields are"}`;

function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

// Each reader returns a value (NaN if the field is empty) and perhaps a warning, or else an error.
function readNumber(typed) {
  const text = typed.trim().replace("−", "-");
  if (text === "") return {value: NaN};
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    return {error: `Write ${text.replace(",", "")} or ${text.replace(",", ".")}: the comma could mean either.`};
  }
  const isNumber = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text);
  const value = Number(text.replace(",", "."));
  return isNumber && Number.isFinite(value) ? {value} : {error: "Enter a number, without its unit."};
}

function readDate(control) {
  if (control.validity.badInput) return {error: "Complete the date, or clear it."};
  return {value: control.valueAsNumber / MILLISECONDS_A_DAY};
}

function readField({kind, control, low, high, term}) {
  if (kind === "category") {
    const value = control.value === "" ? NaN : Number(control.value);
    return {value, warning: value < 0 ? "No training row was like this." : ""};
  }
  const reading = kind === "date" ? readDate(control) : readNumber(control.value);
  const {value} = reading, {lowest, highest} = model.limits;
  if (term !== null && (value < lowest[term] || value > highest[term])) {
    const limit = written(clip(value, lowest[term], highest[term]), kind);
    return {value, warning: `Far outside the training range: it counts as ${limit}. Check it.`};
  }
  return value < low || value > high ? {value, warning: "Outside the training range."} : reading;
}

function written(value, kind) {
  if (kind !== "date") return rounded(value, 6);
  return new Date(value * MILLISECONDS_A_DAY).toISOString().slice(0, 10);
}

function readHorizon() {
  const reading = readNumber(byId("horizon").value), end = model.link.times.at(-1);
  if (reading.error || (reading.value >= 0 && reading.value <= end)) return reading;
  return {error: `Enter a time from 0 to ${rounded(end, 6)}.`};
}

function mark(control, {error, warning}) {
  control.setAttribute("aria-invalid", Boolean(error));
  byId(`${control.id}-warning`).textContent = error || warning || "";
}

// Each of these fills in its part of the page, and returns the headline: its value and its text,
// and which score the bars explain, with which sign.
function showClasses(scores) {
  const shares = probabilities(scores);
  const shown = subject.positive ?? shares.indexOf(Math.max(...shares));
  const isTail = subject.form === "ordered" && subject.positive > 0;
  const value = isTail ? sum(shares.slice(shown)) : shares[shown];
  byId("shown").textContent = subject.labels[shown] + (isTail ? " or above" : "");
  [...byId("classes")?.rows ?? []].forEach(({cells}, k) => {
    cells[1].textContent = percent(shares[k]);
    cells[1].dataset.value = shares[k];
    if (cells[2]) cells[2].textContent = k ? percent(sum(shares.slice(k))) : "100%";
  });
  const sign = subject.form === "two" && shown === 0 ? -1 : 1;
  return {value, text: percent(value), output: subject.form === "several" ? shown : 0, sign};
}

function showNumber(scores, terms) {
  const value = possible(scores[0]), [low, high] = predictionInterval(terms, value);
  // Digits beyond a hundredth of the interval's width would be noise.
  const places = high > low ? clip(2 - Math.floor(Math.log10(high - low)), 0, 20) : 2;
  const text = number => number.toFixed(places).replace("-", "−");
  Object.assign(byId("interval").dataset, {low, high});
  byId("interval").textContent = `${text(low)} to ${text(high)}`;
  return {value, text: text(value)};
}

function showRisk(scores, _, horizon) {
  const value = riskBy(horizon, scores[0]);
  byId("by").textContent = horizon;
  return {value, text: percent(value)};
}

function showContributions(amounts, sign) {
  const widest = Math.max(subject.form === "number" ? 1e-300 : 1, ...[...amounts.values()].map(Math.abs));
  for (const {box, column} of fields) {
    const amount = sign * amounts.get(column), bar = box.querySelector(".bar");
    const size = subject.form === "number" ? rounded(Math.abs(amount), 3) : Math.abs(amount).toFixed(2);
    bar.style.width = `${50 * Math.abs(amount) / widest}%`;
    bar.classList.toggle("down", amount < 0);
    box.querySelector(".amount").textContent = Number(size) ? (amount < 0 ? "−" : "+") + size : "0";
    box.dataset.contribution = amount;
  }
}

function showAnswer(readings, horizon) {
  const terms = encode(new Map(fields.map(({column}, j) => [column, readings[j].value])));
  const show = {number: showNumber, time: showRisk}[subject.form] ?? showClasses;
  const {value, text, output = 0, sign = 1} = show(scoresOf(terms), terms, horizon);
  byId("result").textContent = text;
  byId("result").dataset.value = value;
  showContributions(contributions(terms, output), sign);
  if (threshold !== null && subject.form !== "number") {
    const side = value >= threshold ? "At or above" : "Below";
    byId("decision").textContent = `${side} the threshold of ${rounded(100 * threshold)}%.`;
  }
}

function clearAnswer() {
  for (const part of document.querySelectorAll("#result, #interval, #by, #decision, td, .amount")) {
    part.textContent = part.id === "result" ? "–" : "";
    delete part.dataset.value;
  }
  for (const bar of form.querySelectorAll(".bar")) bar.style.width = 0;
}

function update() {
  const readings = fields.map(readField), horizon = subject.form === "time" ? readHorizon() : {};
  fields.forEach(({control}, j) => mark(control, readings[j]));
  if (subject.form === "time") mark(byId("horizon"), horizon);
  const errors = [...readings, horizon].filter(({error}) => error).length;
  const warnings = readings.filter(({warning}) => warning).length;
  const gaps = readings.filter(({value}) => Number.isNaN(value)).length;
  if (errors) clearAnswer(); else showAnswer(readings, horizon.value);
  byId("gaps").textContent = gaps ? `${counted(gaps)} empty, and taken as missing.` : "";
  byId("cautions").textContent = errors ? `${counted(errors)} to be corrected.`
    : warnings ? `${counted(warnings)} outside the training data: trust this less.` : "";
}

form.addEventListener("input", update);
form.addEventListener("change", update);
form.addEventListener("reset", () => setTimeout(update));
form.addEventListener("submit", event => event.preventDefault());
addEventListener("pageshow", update);  // A browser may restore the fields after the script has run.
update();
