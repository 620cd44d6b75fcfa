// The arithmetic. A row maps each column to a number, a level's index, or NaN for a missing cell.

const {subject, threshold, encoding, model, intervals} =
  JSON.parse(document.getElementById("equation").textContent);

const sum = values => values.reduce((total, value) => total + value, 0);
const clip = (value, low, high) => Math.min(Math.max(value, low), high);
const sigmoid = value => 1 / (1 + Math.exp(-value));

function interpolate(x, knots, values) {
  const next = knots.findIndex(knot => knot > x);
  if (next <= 0) return values.at(next);
  const share = (x - knots[next - 1]) / (knots[next] - knots[next - 1]);
  return values[next - 1] + share * (values[next] - values[next - 1]);
}

function encode(row) {
  return encoding.source.map((column, term) => {
    const cell = row.get(column) ?? NaN, shows = encoding.shows[term];
    if (Number.isNaN(cell)) return encoding.fill[term];
    return shows === encoding.asNumber ? cell : Number(shows >= 0 && cell === shows);
  });
}

const limited = terms =>
  terms.map((value, term) => clip(value, model.limits.lowest[term], model.limits.highest[term]));

function scoresOf(terms) {
  const values = limited(terms);
  return model.coefficients.map((coefficients, output) =>
    model.intercepts[output] + sum(values.map((value, term) => coefficients[term] * value)));
}

// Returns what each column adds to one score, beyond what it adds for the average training row.
function contributions(terms, output) {
  const byColumn = new Map();
  limited(terms).forEach((value, term) => {
    const column = encoding.source[term];
    const amount = model.coefficients[output][term] * (value - model.means[term]);
    byColumn.set(column, (byColumn.get(column) ?? 0) + amount);
  });
  return byColumn;
}

function probabilities(scores) {
  if (subject.form === "several") {
    const weights = scores.map(score => Math.exp(score - Math.max(...scores)));
    return weights.map(weight => weight / sum(weights));
  }
  const atLeast = [1, ...model.link.cuts.map(cut => sigmoid(scores[0] - cut)), 0];
  return subject.labels.map((_, k) => atLeast[k] - atLeast[k + 1]);
}

const possible = value => clip(value, model.link.possible.low, model.link.possible.high);

function predictionInterval(terms, prediction) {
  const inputs = [prediction, ...intervals.columns.map(term => terms[term])];
  const scale = Math.exp(sum(
    inputs.map((input, j) => interpolate(input, intervals.knots[j], intervals.log_factors[j]))));
  return intervals.multiples.map(multiple => possible(prediction + multiple * scale));
}

function riskBy(time, score) {
  const hazard = interpolate(time, model.link.times, model.link.cumulative_hazard);
  return -Math.expm1(-Math.exp(score + Math.log(hazard)));
}
