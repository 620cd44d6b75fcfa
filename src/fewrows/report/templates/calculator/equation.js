// The arithmetic of equation/terms.py and equation/links.py.
// A cell is a number, a level's name, true for a level that has no term, or null if it is missing.

const {predictors, intercepts, link, noise, domain, threshold} =
  JSON.parse(document.getElementById("equation").textContent);

const sum = values => values.reduce((total, value) => total + value, 0);
const clip = (value, low, high) => Math.min(Math.max(value, low ?? -Infinity), high ?? Infinity);
const sigmoid = value => 1 / (1 + Math.exp(-value));

function interpolate(x, knots, values) {
  const next = knots.findIndex(knot => knot > x);
  if (next <= 0) return values.at(next);
  const share = (x - knots[next - 1]) / (knots[next] - knots[next - 1]);
  return values[next - 1] + share * (values[next] - values[next - 1]);
}

function termValues({terms, fill, limits}, cell) {
  const values = terms.map(({kind, level, knot}) => {
    if (kind === "missing") return Number(cell === null);
    if (!limits) return Number(cell !== null && cell === level);
    const x = clip(cell ?? fill, ...limits);
    return kind === "log" ? Math.log(x - knot) : kind === "spline" ? Math.max(x - knot, 0) ** 3 : x;
  });
  if (terms.at(-1).kind === "other") values[terms.length - 1] = Number(!values.some(Boolean));
  return values;
}

// Returns what each predictor adds to a score: in all, or beyond what it adds for the average row.
const parts = (cells, score, fromAverage) => predictors.map((predictor, j) =>
  sum(termValues(predictor, cells[j]).map((value, t) => {
    const {coefficients, mean} = predictor.terms[t];
    return (coefficients[score] ?? coefficients[0]) * (fromAverage ? value - mean : value);
  })));

const scoresOf = cells => intercepts.map((intercept, k) => intercept + sum(parts(cells, k, false)));

// Returns how far the row lies from the training rows, as in numerics/domain.py.
function distance(cells) {
  const z = domain.columns.map((j, k) => ((cells[j] ?? domain.fill[k]) - domain.center[k]) / domain.scale[k]);
  const dot = axis => sum(axis.map((weight, k) => weight * z[k]));
  return Math.sqrt(Math.max(domain.weight * dot(z) - sum(domain.axes.map(axis => dot(axis) ** 2)), 0));
}

function predictionInterval(cells, prediction) {
  const byName = new Map(predictors.flatMap((predictor, j) => {
    const values = termValues(predictor, cells[j]).map((value, t) => [predictor.terms[t].name, value]);
    return predictor.limits ? [...values, [predictor.name, cells[j] ?? predictor.fill]] : values;
  }));
  const inputs = [prediction, ...noise.terms.map(name => byName.get(name))];
  const own = Math.exp(sum(inputs.map((x, j) => interpolate(x, noise.knots[j], noise.log_factors[j]))));
  const average = Math.exp(sum(noise.log_factors.map(logs => sum(logs) / logs.length)));
  const scale = own + Math.max(own, average) * (domain ? Math.max(distance(cells) / domain.usual - 1, 0) : 0);
  return noise.multiples.map(times => clip(prediction + times * scale, link.possible.low, link.possible.high));
}

// For each link: the headline's `value` and what it is `of`; the classes that the bars lie
// `between`, and the words at their `ends`; and any `shares` of the classes, or `interval`.
const predict = {
  two: ([score]) => ({value: sigmoid(score), of: link.labels[1]}),

  ordered(scores) {
    const atLeast = [1, ...scores.map(sigmoid), 0];
    const shares = link.labels.map((_, k) => atLeast[k] - atLeast[k + 1]);
    const shown = link.positive ?? shares.indexOf(Math.max(...shares)), isTail = link.positive > 0;
    const ends = [link.labels[0], link.labels.at(-1)].map(label => `towards ${label}`);
    return {
      value: (isTail ? atLeast : shares)[shown], of: link.labels[shown] + (isTail ? " or above" : ""),
      between: shown ? [0, 1] : [1, 0], ends: shown ? ends : ends.reverse(), shares,
    };
  },

  several(scores) {
    const weights = [0, ...scores].map(score => Math.exp(score - Math.max(0, ...scores)));
    const shares = link.labels.map((_, k) => weights[k] / sum(weights.slice(0, link.labels.length)));
    const shown = link.positive ?? shares.indexOf(Math.max(...shares));
    // The class shown is set against the likeliest of the others.
    const others = shares.map((share, k) => k === shown ? -1 : share);
    const rival = others.indexOf(Math.max(...others));
    const ends = [rival, shown].map(k => `towards ${link.labels[k]}`);
    return {value: shares[shown], of: link.labels[shown], between: [rival, shown], ends, shares};
  },

  number([score], cells) {
    const value = clip(score, link.possible.low, link.possible.high);
    return {value, interval: predictionInterval(cells, value)};
  },

  time([score], _, time) {
    const hazard = interpolate(time, link.baseline.times, link.baseline.cumulative_hazard);
    return {value: -Math.expm1(-Math.exp(score + Math.log(hazard))), of: String(time)};
  },
}[link.name];

// Returns how far each predictor moves the score of one class against another's. Class 0 has none.
function contributions(cells, between = [0, 1]) {
  const [from, to] = between.map(k => k ? parts(cells, k - 1, true) : predictors.map(() => 0));
  return to.map((amount, j) => amount - from[j]);
}
