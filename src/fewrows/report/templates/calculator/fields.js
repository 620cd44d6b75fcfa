// Reading the form. A reader returns a cell and perhaps a warning or a note, or else an error.

const MILLISECONDS_A_DAY = 86400000;
const byId = id => document.getElementById(id);
const rounded = (value, digits = 6) => String(Number(value.toPrecision(digits))).replace(/^-/, "−");
const written = (value, kind) =>
  kind === "date" ? new Date(value * MILLISECONDS_A_DAY).toISOString().slice(0, 10) : rounded(value);

function readNumber(typed, [lowest, highest]) {
  const text = typed.trim().replace("−", "-"), cell = Number(text.replace(",", "."));
  if (text === "") return {cell: null};
  if (!/^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(text) || !Number.isFinite(cell)) {
    return {error: "Enter a number, without its unit."};
  }
  if (!/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) return {cell};
  // The comma may mark decimals or thousands. Often only one of the two is a possible value.
  const thousands = Number(text.replace(",", ""));
  const possible = [cell, thousands].filter(value => value >= lowest && value <= highest);
  if (possible.length === 1) return {cell: possible[0], note: `Read as ${rounded(possible[0])}.`};
  return {error: `The comma could mean either: write ${thousands} for thousands, or ${text}0 for decimals.`};
}

function readDate(control) {
  if (control.validity.badInput) return {error: "Complete the date, or clear it."};
  return {cell: control.value ? control.valueAsNumber / MILLISECONDS_A_DAY : null};
}

function readField({kind, range, limits, terms, missing_codes}, control) {
  if (control.options) {
    const cell = JSON.parse(control.value || "null"), isNew = cell === true && !terms.at(-1).mean;
    return {cell, warning: isNew ? "None of the cases behind the equation was like this." : ""};
  }
  const allowed = [Math.min(limits[0], range[0]), Math.max(limits[1], range[1])];
  const reading = kind === "date" ? readDate(control) : readNumber(control.value, allowed);
  const {cell} = reading, isOutside = ([low, high]) => cell < low || cell > high;
  if (reading.error || cell === null) return reading;
  if (missing_codes.includes(cell)) return {cell: null, isCode: true};
  if (isOutside(allowed)) return {error: "This is far outside the range. Check the value and its unit."};
  if (isOutside(limits)) return {cell, warning: `An extreme value: it counts as ${written(clip(cell, ...limits), kind)}.`};
  return isOutside(range) ? {...reading, warning: "Outside the range: trust the answer less."} : reading;
}

function readHorizon(control) {
  const {times} = link.baseline, reading = readNumber(control.value, [0, times.at(-1)]);
  if (!(reading.cell > 0 && reading.cell <= times.at(-1))) {
    return {error: reading.error ?? `Enter a time above 0 and up to ${rounded(times.at(-1))}.`};
  }
  // So short a time is more often meant in another unit, such as years for days.
  const isEarly = reading.cell < link.horizon / 10;
  return isEarly ? {...reading, warning: "This is very early in the follow-up. Is it in the right unit?"} : reading;
}

// Returns what an empty field is taken to be.
function assumption({kind, terms, fill, levels, limits}) {
  const hasGaps = terms.some(term => term.kind === "missing");
  if (limits) return written(fill, kind) + (hasGaps ? " (the median), and not recorded" : " (the median)");
  if (!hasGaps) return "the average of its levels";
  return levels.length > 1 ? "not recorded" : "no";
}

// Returns the cells of a line from a spreadsheet or a CSV file.
function splitLine(line, separator) {
  const cell = new RegExp(`${separator}(?:"((?:[^"]|"")*)"|([^${separator}]*))`, "g");
  return [...`${separator}${line}`.matchAll(cell)]
    .map(([, quoted, bare]) => (quoted?.replaceAll('""', '"') ?? bare).trim());
}

// Fills the fields from a row, with or without a line of names above it. Returns what went wrong.
function pasteRow(text, controls) {
  const lines = text.split(/\r?\n/).filter(line => line.trim());
  if (lines.length > 2) return "Paste one row, with at most a line of names above it.";
  const separator = ["\t", ";"].find(mark => lines[0].includes(mark)) ?? ",";
  const rows = lines.map(line => splitLine(line, separator)), row = rows.at(-1);
  const names = rows.length > 1 ? rows[0] : predictors.map(({name}) => name);
  if (row.length !== names.length) return `The row has ${row.length} values for ${names.length} names. Paste the line of names too.`;
  const byName = new Map(names.map((name, j) => [name.toLowerCase(), row[j]]));
  const failed = predictors.filter(({name}, j) => !enter(controls[j], byName.get(name.toLowerCase())));
  return failed.length ? `Not found or not understood, and left empty: ${listed(failed.map(({name}) => name))}.` : "";
}

// Returns whether the control now holds the text.
function enter(control, text) {
  const isEmpty = text === undefined || /^(na|n\/a|nan|\?|)$/i.test(text);
  const matches = option => option.value && [option.text.toLowerCase(), option.value].includes(text?.toLowerCase());
  control.value = control.options ? [...control.options].find(matches)?.value ?? "" : isEmpty ? "" : text;
  return control.value !== "" || (isEmpty && text !== undefined);
}

function listed(items) {
  const most = 4;
  return items.slice(0, most).join("; ") + (items.length > most ? `; and ${items.length - most} more` : "");
}
