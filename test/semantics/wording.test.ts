import { expect, test } from "vitest";
import { diff } from "../../dist/index.js";
import { source } from "../support/events.js";

const field = (name, more) => source("avro", { fields: { [name]: { type: "long", ...more } } });

async function errors(older, newer) {
  const { findings } = await diff(older, newer, { mode: "backward" });
  return findings.filter((f) => f.severity === "error").map((f) => f.rule.replace("semantics/", ""));
}

test.each([
  ["Fee in basis points", "Fee in percent", "unit-changed"],
  ["Rate as a fraction", "Rate as a percentage", "unit-changed"],
  ["Milliseconds the job waited.", "Seconds the job waited.", "unit-changed"],
  ["Wait: milliseconds", "Wait: seconds", "unit-changed"],
  ["Total bytes sent", "Total kilobytes sent", "unit-changed"],
  ["With millisecond precision", "With microsecond precision", "unit-changed"],
  ["In milli-seconds", "In seconds", "unit-changed"],
  ["In square meters", "In square feet", "unit-changed"],
  ["Volume in m3", "Volume in cubic metres"],
  ["Volume in cubic metres", "Volume in cubic feet", "unit-changed"],
  ["Area in sq. metres", "Area in m²"],
  ["Weight in tonnes", "Weight in metric tons"],
  ["Weight in metric tons", "Weight in kilograms", "unit-changed"],
  ["In degrees C", "In degrees F", "unit-changed"],
  ["degrees Celsius", "degrees Fahrenheit", "unit-changed"],
  ["Temperature, °C", "Temperature, °F", "unit-changed"],
  ["Temperature (C)", "Temperature (F)", "unit-changed"],
  ["kg", "g", "unit-changed"],
  ["Power in MW", "Power in kW", "unit-changed"],
  ["Power in MW", "Power in milliwatts", "unit-changed"],
  ["Voltage in kV", "Voltage in V", "unit-changed"],
  ["Heat in GJ", "Heat in MJ", "unit-changed"],
  ["Energy in kWh", "Energy in MWh", "unit-changed"],
  ["Energy in kilowatt-hours", "Energy in megawatt-hours", "unit-changed"],
  ["Energy in kilowatt hours", "Average power in kilowatts", "unit-changed"],
  ["Price in EUR/MWh", "Price in EUR/kWh", "unit-changed"],
  ["Price in cents per kWh", "Price in cents per MWh", "meaning-changed"],
  ["Energy in kilowatt hours", "Energy in kWh"],
  ["Price in US dollars", "Price in Canadian dollars", "currency-changed"],
  ["Price in euro cents", "Price in US cents", "currency-changed"],
  ["Price in euro cents", "Price in pence", "currency-changed"],
  ["Bitrate in kbit/s.", "Bitrate in Mbit/s.", "unit-changed"],
  ["In kilobits per second", "In bits per second", "unit-changed"],
  ["Throughput in Mb/s", "Throughput in MB/s", "unit-changed"],
  ["Throughput in Mbps", "Throughput in MBps", "unit-changed"],
  ["Bitrate in kbps", "Bitrate in kilobits per second"],
  ["Bitrate in Mbps", "Bitrate in Mb/s"],
  ["Average bitrate", "Peak bitrate", "meaning-changed"],
  ["Annual percentage rate, in basis points.", "Annual percentage rate, in percent.", "unit-changed"],
  ["Interest rate in bps.", "Interest rate in percent.", "unit-changed"],
  ["Date as YYYYMMDD", "Date as YYYYDDMM", "meaning-changed"],
  ["Expiry as MM/YY", "Expiry as YY/MM", "meaning-changed"],
  ["Annual percentage rate.", "Annual rate in basis points.", "unit-changed"],
  ["Price per unit.", "Unit price, reviewed annually."],
  ["Price per item.", "Price of one item, billed monthly."],
  ["Net price.", "Net price, after discounts, including tax."],
  ["Min and max are clamped.", "Max and min are clamped."],
  ["Price in £", "Price in €", "currency-changed"],
  ["Price in pounds", "Price in GBP"],
  ["Weight in pounds", "Weight in lbs"],
  ["Volume in centilitres", "Volume in millilitres", "unit-changed"],
  ["Price in dollars", "Price in US dollars"],
  ["Price in US dollars", "Price in dollars (USD)"],
  ["Price inc VAT", "Price ex VAT", "meaning-changed"],
  ["Pressure in bar", "Pressure in psi", "unit-changed"],
  ["degrees Celsius", "Temperature, °C"],
  ["In degrees Celsius", "Air temperature, °C"],
  ["Height of the bar", "Height in metres"],
  ["In thousands of dollars", "In dollars", "unit-changed"],
  ["In hundredths of a percent", "In percent", "unit-changed"],
  ["In milliseconds", "In seconds (was in milliseconds)", "unit-changed"],
  ["In milliseconds", "In seconds, not in milliseconds", "unit-changed"],
  ["In milliseconds; the hold is in seconds", "In minutes; the hold is in seconds", "unit-changed"],
  ["Amount in USD", "Amount in cents", "unit-changed"],
  ["Amount in USD", "Amount in EUR", "currency-changed"],
  ["Amount in dollars", "Amount in euros", "currency-changed"],
  ["Wait in milliseconds", "How long it waited", "meaning-removed"],
  ["Wait in milliseconds", "Queued milliseconds"],
  ["Wait in milliseconds", "Wait in milliseconds, not seconds"],
  ["Wait in milliseconds", "Wait in milliseconds. Shown in seconds."],
  ["Weight in kg", "Weight, kg"],
  ["Amount in cents", "Amount in USD cents"],
  ["Amount in dollars", "Amount in CAD"],
  ["Amount in minor units, e.g. in USD", "Amount in minor units, e.g. in EUR"],
  ["Orders in the last 30 days", "Orders in the last 4 weeks"],
  ["Bytes read from the disk", "Bytes read over several minutes"],
])("the description %j to %j", async (was, is, rule) => {
  expect(await errors(field("x", { doc: was }), field("x", { doc: is }))).toEqual(rule ? [rule] : []);
});

test.each([
  ["duration_min", "duration_sec", "unit-changed"],
  ["temp_c", "temp_f", "unit-changed"],
  ["fee_bps", "fee_pct", "unit-changed"],
  ["secondsLeft", "minutesLeft", "unit-changed"],
  ["timeout_ms_max", "timeout_seconds_max", "unit-changed"],
  ["value_minor", "value_major", "unit-changed"],
  ["price_usd", "price_cents", "unit-changed"],
  ["amount_usd", "amount_eur", "currency-changed"],
  ["timeout_ms", "ms_timeout"],
  ["wait_min", "wait_lowest_ms"],
  ["duration_min", "duration_minutes"],
  ["count_all", "count_top"],
  ["option_c", "option_m"],
])("the name %s to %s", async (was, is, rule) => {
  expect(await errors(field(was), field(is, { was }))).toEqual(rule ? [rule] : []);
});

test.each([
  ["cost", "Cost in micros", { unit: "money.major", scale: 6 }],
  ["price_cents", undefined, { unit: "money.major", scale: 2 }],
  ["air", "In degrees", { unit: "Cel" }],
])("%s (%s) may be declared as %j", async (name, doc, says) => {
  expect(await errors(field(name, { doc }), field(name, { doc, says }))).toEqual([]);
});

test("an amount that is written as text has a unit too", async () => {
  const text = (doc) => field("x", { type: "string", doc });
  expect(await errors(text("Amount in cents"), text("Amount in dollars"))).toEqual(["unit-changed"]);
  expect(await errors(text("Amount in cents"), text("The amount"))).toEqual([]);
});

test.each([
  ["price_per_kg", { doc: "In cents" }, { doc: "In euros" }, ["unit-changed"]],
  ["price_per_kg", { doc: "In pence" }, { doc: "In pounds" }, ["meaning-removed"]],
  ["price_per_kg", {}, { says: { unit: "money.minor", currency: "GBP" } }, []],
  ["sugar_per_litre", { doc: "In grams" }, { doc: "In milligrams" }, ["unit-changed"]],
  ["sugar_per_litre", {}, { doc: "In grams" }, []],
  ["sugar_per_litre", {}, { says: { unit: "g/L" } }, []],
  ["sugar_per_litre", {}, { says: { unit: "g/mL" } }, ["unit-changed"]],
  ["calls_per_second", {}, { says: { unit: "1/min" } }, ["unit-changed"]],
  ["calls_per_second", {}, { says: { unit: "kHz" } }, ["unit-changed"]],
  ["price", { type: "string", doc: "Price in pence" }, { type: "string", doc: "Price in pounds" }, ["unit-changed"]],
  ["load", { type: "string", doc: "In pounds" }, { type: "string", doc: "In kilograms" }, ["unit-changed"]],
])("%s from %j to %j", async (name, was, is, rules) => {
  expect(await errors(field(name, was), field(name, is))).toEqual(rules);
});

test.each([
  ["// Billed per month\nBASIC = 1;", "// Billed per year\nBASIC = 1;", ["meaning-changed"]],
  ["PLAN_USD = 1;", "PLAN_EUR = 1;", ["meaning-changed"]],
  ["PLAN_MONTHLY = 1;", "PLAN_YEARLY = 1;", ["meaning-changed"]],
  ["// Billed per month\nBASIC = 1;", "// The basic plan, billed monthly\nBASIC = 1;", []],
])("the enum value %j to %j", async (was, is, rules) => {
  const plans = (value) => ({
    format: "protobuf",
    root: "a.proto",
    files: { "a.proto": `syntax = "proto3"; message A { Plan plan = 1; } enum Plan { NONE = 0;\n${value} }` },
  });
  const { findings } = await diff(plans(was), plans(is), { encoding: "binary" });
  expect(findings.map(({ rule }) => rule.replace("semantics/", ""))).toEqual(rules);
});

test("a time from the start of something is no epoch", async () => {
  const offset = field("paused_at_ms", { doc: "From the start of the video" });
  const declared = field("paused_at_ms", { says: { unit: "ms" } });
  expect([await errors(offset, declared), await errors(field("paused_at_ms"), declared)]).toEqual([
    [],
    ["unit-changed"],
  ]);
});

test("the unit in a google.type.Decimal's comment counts", async () => {
  const fee = (unit) => ({
    format: "protobuf",
    root: "a.proto",
    files: {
      "a.proto": `syntax = "proto3"; import "google/type/decimal.proto"; message A {\n// In ${unit}.\ngoogle.type.Decimal fee = 1; }`,
    },
  });
  expect(await errors(fee("cents"), fee("dollars"))).toEqual(["unit-changed"]);
});

test.each(["google.type.Money", "Own", "repeated Own"])("the tax basis of a field of %s counts", async (type) => {
  const order = (doc) => ({
    format: "protobuf",
    root: "a.proto",
    files: {
      "a.proto": `syntax = "proto3"; import "google/type/money.proto";
        message Order {\n// ${doc}\n${type} due = 1; google.type.Money other = 2; Own more = 3; }
        message Own { int64 cents = 1; }`,
    },
  });
  expect(await errors(order("Including VAT"), order("Excluding VAT"))).toEqual(["meaning-changed"]);
});

test.each([
  ["sent_per_second", "sent_per_ms", "In bytes", "meaning-changed"],
  ["volume_fl_oz", "volume_ml", undefined, "unit-changed"],
  ["gold_troy_oz", "gold_grams", undefined, "unit-changed"],
])("%s may not become %s", async (was, is, doc, rule) => {
  expect(await errors(field(was, { doc }), field(is, { doc, was }))).toEqual([rule]);
});

test("the start of 1970 is the epoch", async () => {
  const instant = field("created_at_ms", { doc: "Since the start of January 1, 1970" });
  expect(await errors(instant, field("created_at_ms", { says: { unit: "ms" } }))).toEqual(["unit-changed"]);
});
