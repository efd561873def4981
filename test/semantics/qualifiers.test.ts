import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { diff } from "../../dist/index.js";
import { formats, source } from "../support/events.js";

async function errors(older, newer, format = "avro") {
  const event = ({ name = "x", ...field }) => source(format, { fields: { [name]: { type: "long", ...field } } });
  const { findings } = await diff(event(older), event(newer), { mode: "backward", encoding: "binary" });
  return findings.filter((f) => f.severity === "error").map((f) => f.rule.replace("semantics/", ""));
}

const changes = {
  "meaning-changed": [
    ["Price in cents per month", "Price in cents per year"],
    ["Monthly fee", "Annual fee"],
    ["Nightly rate", "Weekly rate"],
    ["Charging power (mean)", "Charging power (median)"],
    ["Charging power, session mean", "Charging power, session median"],
    ["The rent/month charged", "The rent/week charged"],
    ["Fat per 100 g of food", "Fat per 50 g of food"],
    ["Cost per impression", "Cost per 1,000 impressions"],
    ["Price per item", "Price per order"],
    ["Price in cents per night", "Price in cents per week"],
    ["Rate per night", "Rate per stay"],
    ["Price including VAT", "Net price"],
    ["Price including 19% VAT", "Price excluding 19% VAT"],
    ["Price net of VAT", "Price including VAT"],
    ["Price in pence per item", "Price in pence per kg"],
    ["Fee in cents per order", "Fee in cents per month"],
    ["Positive for stock in, negative for stock out", "Negative for stock in, positive for stock out"],
    ["Rate per room per night", "Rate per person per night"],
    ["The last index (inclusive)", "The last index (exclusive)"],
    ["Tokens used per request", "Tokens used per session"],
    ["Bytes per message", "Bytes per batch"],
    ["Cost per click", "Cost per impression"],
    ["The unit price", "The total price"],
    ["Lead time in days", "Lead time in business days"],
    ["Lead time in working days", "Lead time in calendar days"],
    ["Lead time in days", "Lead time in days (weekdays only)"],
    ["Range in miles", "Range in nautical miles"],
    ["CPU time used", "Wall-clock time used"],
    ["Length in characters", "Length in tokens"],
    ["Milliseconds since the epoch", "Milliseconds since boot"],
    ["Seconds since 1970", "Seconds since the session began"],
    ["Seconds since 1970-01-01", "Seconds since January 1, 2001"],
    ["Seconds since the Unix epoch", "Seconds since the GPS epoch"],
    ["Seconds since boot", "Seconds since midnight"],
    ["Time since the previous event", "Time since the start of the session"],
    ["Zero-based position", "Position, starting at 1"],
    ["Metres above sea level", "Metres above ground"],
    ["Total, including tax", "Total, excluding VAT"],
    ["Total. Includes shipping.", "Total. Does not include shipping."],
    ["Pre-tax total", "Total, tax included"],
    ["Total before discounts", "Total after discounts"],
    ["Gross weight", "Net weight"],
    ["Cumulative count", "Incremental count"],
    ["Mean wait", "Median wait"],
    ["p95 wait", "99th percentile wait"],
    ["Orders in the last 30 days", "Orders in the last 7 days"],
    ["Positive for credits", "Negative for credits"],
    ["1 = paid, 2 = failed", "1 = failed, 2 = paid"],
    ["Weekday, where 0 is Sunday", "Weekday, where 0 is Monday"],
    ["Rating out of 5", "Rating out of 10"],
  ],
  "scale-changed": [
    ["In volts", "In volts × 10"],
    ["In volts", "In volts * 10"],
    ["Battery in V", "Battery in V x10"],
    ["In degrees, multiplied by 1e6", "In degrees, multiplied by 10^7"],
    ["In seconds", "In seconds, divided by 60"],
    ["Population, in thousands", "Population, in millions"],
    ["Score from 0 to 1", "Score from 0 to 100"],
  ],
  "unit-changed": [
    ["Energy (MWh)", "Energy (GWh)"],
    ["Price per kg", "Price per lb"],
    ["Signal in dBm", "Signal in mW"],
    ["Bytes per second", "Bytes per minute"],
  ],
  "zone-changed": [
    ["Hour of the day in UTC", "Hour of the day in local time"],
    ["Cut-off, Pacific Time", "Cut-off, America/New_York"],
  ],
  "currency-changed": [["In the transaction currency", "In the settlement currency"]],
};

describe.each(Object.entries(changes))("%s", (rule, edits) => {
  test.each(edits)("%j to %j, and back", async (was, is) => {
    expect(await errors({ doc: was }, { doc: is })).toEqual([rule]);
    expect(await errors({ doc: is }, { doc: was })).toEqual([rule]);
  });
});

test.each([
  ["Price per month", "Monthly price"],
  ["Price", "Price per month"],
  ["Rate per night", "Rate per day"],
  ["Net price", "Price excluding VAT"],
  ["Net price including VAT", "Price including VAT"],
  ["Price per month", "Monthly price per item"],
  ["The limit, inclusive.", "The limit, inclusive. Exclusive offers do not count."],
  ["Price per month", "Price per month; annual plans are prorated"],
  ["Balance, updated daily", "Balance, updated hourly"],
  ["Calls made. At most 5 per second.", "Calls made. At most 300 per minute."],
  ["Memory per VM", "Memory per instance"],
  ["Price per kg", "Price per 1000 g"],
  ["Lead time in days", "Lead time in calendar days"],
  ["Lead time in business days", "Lead time in working days"],
  ["Lead time in days", "Lead time in days. Refunds take 5 business days."],
  ["Lead time in days", "Lead time in days, e.g. business days for banks"],
  ["Milliseconds since the epoch", "Milliseconds since midnight, January 1, 1970 UTC"],
  ["Unix time in seconds", "Seconds since 1970-01-01T00:00:00Z"],
  ["Seconds since the Unix epoch", "Seconds since Jan. 1st of the year that Unix counts from"],
  ["Seconds since boot", "Seconds since the device was started"],
  ["Seconds since boot", "Seconds since the last reboot"],
  ["Seconds since boot", "Seconds since system startup"],
  ["Zero-based position", "Position, counted from 0"],
  ["Total, excluding tax", "Total before taxes"],
  ["Total, including tax", "Total, including tax and excluding tips"],
  ["Payout, net of fees", "Payout after fees"],
  ["Gross amount", "Amount before fees; the net amount is beside it"],
  ["Amount in cents", "Amount in cents (dollars × 100)"],
  ["In volts × 10", "In volts, multiplied by ten"],
  ["Wait in seconds", "Wait in seconds, at most 24 hours * 7"],
  ["Size in bytes", "Size in bytes, a multiple of 512"],
  ["Page size, 0 to 100", "Page size, 0 to 500"],
  ["Score in [0, 1]", "Score between 0.0 and 1.0"],
  ["Average wait", "The mean wait"],
  ["Hour in UTC", "Hour (GMT)"],
  ["Hour, Pacific Time", "Hour in America/Los_Angeles"],
  ["Throughput in MB/s", "Throughput in MiB/s"],
])("the rewording %j to %j passes", async (was, is) => {
  expect(await errors({ doc: was }, { doc: is })).toEqual([]);
});

test.each(formats)("%s descriptions are compared", async (format) => {
  expect(await errors({ doc: "Per month" }, { doc: "Per year" }, format)).toEqual(["meaning-changed"]);
});

test.each([
  ["price_monthly", "price_yearly", "meaning-changed"],
  ["gross_amount", "net_amount", "meaning-changed"],
  ["total_incl_tax", "total_excl_tax", "meaning-changed"],
  ["lead_days", "lead_business_days", "meaning-changed"],
  ["latency_p95", "latency_p99", "meaning-changed"],
  ["min_price", "max_price", "meaning-changed"],
  ["check_in", "check_out", "meaning-changed"],
  ["paid", "not_paid", "meaning-changed"],
  ["verified_count", "unverified_count", "meaning-changed"],
  ["lat_e7", "lat_e6", "scale-changed"],
  ["hour_utc", "hour_local", "zone-changed"],
  ["price_monthly", "price_per_month"],
  ["amount", "net_amount"],
  ["min_price", "minimum_price"],
  ["voice_id", "invoice_id"],
  ["end_offset", "start_offset", "meaning-changed"],
])("the name %s to %s", async (was, is, rule) => {
  expect(await errors({ name: was }, { name: is, was })).toEqual(rule ? [rule] : []);
});

test.each([
  ["Date, in UTC", "Date, in the store's time zone", "zone-changed"],
  ["As DD/MM/YYYY", "As MM/DD/YYYY", "meaning-changed"],
  ["As lat,lng", "As longitude, latitude", "meaning-changed"],
  ["Amount in USD", "Amount in EUR", "currency-changed"],
  ["The price, including tax", "The price, excluding tax", "meaning-changed"],
  ["Name of the daily report", "Name of the weekly report"],
])("text described as %j, then as %j", async (was, is, rule) => {
  expect(await errors({ type: "string", doc: was }, { type: "string", doc: is })).toEqual(rule ? [rule] : []);
});

test("words may hand over to an annotation, and come to agree with one", async () => {
  const tenths = { unit: "V", scale: 1 };
  expect(await errors({ doc: "In volts × 10" }, { doc: "In volts × 10", says: tenths })).toEqual([]);
  expect(await errors({ doc: "In volts × 10" }, { doc: "In volts", says: tenths })).toEqual([]);
  expect(await errors({ doc: "In volts × 10" }, { doc: "In volts", says: { unit: "V" } })).toEqual(["scale-changed"]);
  expect(await errors({ doc: "In volts × 100" }, { doc: "In volts", says: tenths })).toEqual(["scale-changed"]);
  expect(await errors({ doc: "In volts", says: tenths }, { doc: "In volts × 10", says: tenths })).toEqual([]);
  const euros = { unit: "money.major", currency: "EUR" };
  expect(await errors({ doc: "In USD", says: euros }, { doc: "In EUR", says: euros })).toEqual([]);
  expect(await errors({ doc: "In EUR", says: euros }, { doc: "In USD", says: euros })).toEqual(["currency-changed"]);
});

test("a name or annotation that stays does not hide a change in the other words", async () => {
  const changed = ["unit-changed"];
  const [name, says] = ["end_ms", { unit: "ms" }];
  expect(await errors({ name, doc: "Milliseconds since 1970" }, { name, doc: "Seconds since 1970" })).toEqual(changed);
  expect(await errors({ name, doc: "Slot-milliseconds used" }, { name, doc: "Slot-seconds used" })).toEqual(changed);
  expect(await errors({ name, says }, { name: "end_seconds", was: name, says })).toEqual(changed);
  expect(await errors({ doc: "Total bytes" }, { doc: "Total kilobytes", says: { unit: "kBy" } })).toEqual(changed);
  expect(await errors({ name, doc: "Slot-seconds used" }, { name, doc: "Slot-milliseconds used" })).toEqual([]);
});

test("an amount in micros stays money when its description speaks of time", async () => {
  const name = "amount_micros";
  expect(await errors({ name, doc: "In micros." }, { name, doc: "For the whole duration, in micros." })).toEqual([]);
});

test("a new unit does not hide a new origin, which no conversion would mend", async () => {
  const found = await errors({ doc: "Milliseconds since boot" }, { doc: "Seconds since midnight" });
  expect(found).toEqual(["unit-changed", "meaning-changed"]);
});

test("a sentence that says nothing of the value may be added to any description", async () => {
  const docs = Object.values(changes).flat(2);
  const remarks = ["Output only.", "See the guide.", "Set by the server since version 2.", "Never null."];
  const holds = async (doc, remark) => {
    expect(await errors({ doc }, { doc: `${doc}. ${remark}` })).toEqual([]);
  };
  await fc.assert(fc.asyncProperty(fc.constantFrom(...docs), fc.constantFrom(...remarks), holds), {
    seed: 1,
    numRuns: 200,
  });
});

test.each([
  ["voltage_mv", "voltage_v"],
  ["current_ma", "current_amps"],
  ["current_a", "current_ma"],
])("%s to %s is another unit", async (was, is) => {
  expect(await errors({ name: was }, { name: is }, "protobuf")).toEqual(["unit-changed"]);
});
