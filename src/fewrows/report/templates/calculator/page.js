// Writing the answer. Names and levels only ever pass through textContent.

const PAUSE = 1500;  // Milliseconds without a key, after which a value counts as finished.
const all = selector => [...document.querySelectorAll(selector)];
const form = document.querySelector("form"), horizon = byId("horizon");
const controls = predictors.map((_, j) => byId(`field-${j}`));
const nameOf = control => control.labels[0].textContent.trim();
const write = (id, text) => byId(id) && (byId(id).textContent = text);

function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  return share > 0.999 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

function showAnswer(cells, time) {
  const {value, of, between, ends, shares, interval} = predict(scoresOf(cells), cells, time);
  let format = percent;
  if (interval) {
    // Digits beyond a hundredth of the interval's width would be noise.
    const [low, high] = interval, places = high > low ? 2 - Math.floor(Math.log10(high - low)) : 2;
    format = number => number.toFixed(clip(places, 0, 20)).replace("-", "−");
    write("interval", `${Math.round(100 * noise.coverage)}% prediction interval: ${format(low)} to ${format(high)}`);
    Object.assign(byId("interval").dataset, {low, high});
  } else if (threshold !== null) {
    write("decision", `${value >= threshold ? "At or above" : "Below"} the threshold of ${rounded(100 * threshold, 4)}%.`);
  }
  write("of", of);
  write("result", format(value));
  byId("result").dataset.value = value;
  all("#classes b").forEach((cell, k) => {
    cell.textContent = percent(shares[k]);
    cell.dataset.value = shares[k];
  });
  (ends ?? ["lowers", "raises"]).forEach((text, side) => write(`end-${side}`, text));
  showContributions(contributions(cells, between));
}

function showContributions(amounts) {
  const widest = amounts.reduce((most, amount) => Math.max(most, Math.abs(amount)), noise ? 1e-300 : 1);
  all(".contribution").forEach((box, j) => {
    const size = Math.abs(amounts[j]), [bar, text] = box.querySelectorAll(".bar, .amount");
    const digits = noise || size < 0.005 ? rounded(size, noise ? 3 : 1) : size.toFixed(2);
    bar.style.width = `${50 * size / widest}%`;
    bar.classList.toggle("down", amounts[j] < 0);
    text.textContent = size > 1e-12 * widest ? (amounts[j] < 0 ? "−" : "+") + digits : "0";
    box.dataset.contribution = amounts[j];
  });
}

function clearAnswer() {
  for (const part of all("#result, #interval, #decision, #classes b, .amount")) {
    part.textContent = part.matches("#result, b") ? "–" : "";
    delete part.dataset.value;
  }
  for (const bar of all(".bar")) bar.style.width = 0;
  write("of", horizon ? horizon.value : link.labels[link.positive] ?? "the likeliest class");
}

// A doubtful value that is still being `typed` gives neither a warning nor an answer.
function update(typed) {
  const fields = controls.map((control, j) => ({control, ...readField(predictors[j], control)}));
  const time = horizon && {control: horizon, ...readHorizon(horizon)};
  const read = time ? [time, ...fields] : fields;
  const unfinished = read.find(({control, error, warning}) => control === typed && (error || warning));
  const isBlank = controls.length > 0 && fields.every(({control, error, isCode}) => (!control.value || isCode) && !error);
  const assumed = [];
  fields.forEach((field, j) => {
    if ((field.control.value && !field.isCode) || field.error || isBlank) return;
    field.note = `${field.isCode ? "A code for a missing value" : "Empty"}: taken as ${assumption(predictors[j])}.`;
    assumed.push(`${nameOf(field.control)} = ${assumption(predictors[j])}`);
  });
  for (const field of read) {
    const {error, warning, note} = field === unfinished ? {} : field;
    field.control.setAttribute("aria-invalid", Boolean(error));
    write(`${field.control.id}-warning`, error || warning || "");
    write(`${field.control.id}-note`, note || "");
  }
  const named = key => listed(read.filter(field => field[key] && field !== unfinished).map(({control}) => nameOf(control)));
  const isAnswered = !(named("error") || unfinished || isBlank);
  if (isAnswered) showAnswer(fields.map(({cell}) => cell), time?.cell); else clearAnswer();
  write("prompt", isBlank ? "Fill in the form to get an answer." : "");
  write("assumed", !isAnswered || !assumed.length ? "" : assumed.length < 3 ? `Assumed: ${listed(assumed)}.`
    : `${assumed.length} fields are empty. Each says what was assumed.`);
  const isUnlike = isAnswered && domain && distance(fields.map(({cell}) => cell)) > domain.far;
  write("cautions", named("error") ? `No answer until this is corrected: ${named("error")}.`
    : named("warning") ? `Check: ${named("warning")}.`
    : isUnlike ? "Taken together, these values are unlike the cases behind the equation: trust the answer less." : "");
  write("date", `Calculated on ${new Date().toLocaleString(undefined, {dateStyle: "long", timeStyle: "short"})}.`);
  write("copy", "Copy");
  byId("copy").disabled = !isAnswered;
}

function asText() {
  const entries = [horizon, ...controls].filter(Boolean).map(control => {
    const value = control.value && (control.selectedOptions?.[0].text ?? control.value);
    const remarks = ["note", "warning"].map(kind => byId(`${control.id}-${kind}`).textContent);
    return [`${nameOf(control)}:`, value, ...remarks].filter(Boolean).join(" ");
  });
  const lines = selector => all(selector).map(part => part.textContent.replace(/\s+/g, " ").trim());
  return [...lines("h1, header p, #headline, #classes li, #interval, #decision, #cautions"), ...entries, ...lines("#date")]
    .filter(Boolean).join("\n");
}

let timer;
form.addEventListener("input", ({target}) => {
  if (target.id === "paste") write("paste-warning", target.value.trim() && pasteRow(target.value, controls));
  update(target.matches("input") ? target : null);
  clearTimeout(timer);
  timer = setTimeout(update, PAUSE);
});
form.addEventListener("focusout", () => update());
form.addEventListener("change", ({target}) => target.type.startsWith("date") || update());
form.addEventListener("reset", () => setTimeout(() => { write("paste-warning", ""); update(); }));
form.addEventListener("submit", event => event.preventDefault());
byId("print").addEventListener("click", () => print());
byId("copy").addEventListener("click", () => navigator.clipboard.writeText(asText())
  .then(() => write("copy", "Copied"), () => write("copy", "Could not copy")));
addEventListener("beforeprint", () => update());
addEventListener("pageshow", () => update());  // A browser may restore the fields after the script has run.
update();
