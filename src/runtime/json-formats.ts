// The string formats that take more than one regular expression. Each accepts what ajv-formats accepts.
import type { TextTest } from "./pattern.js";

const DATE = /^(\d{4})-(\d\d)-(\d\d)$/;
const TIME = /^(\d\d):(\d\d):(\d\d(?:\.\d+)?)(z|([+-])(\d\d)(?::?(\d\d))?)?$/i;

// Every date but 29 February, and every time but a leap second.
const USUAL_DAY = String.raw`\d\d\d\d-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)`;
const USUAL_TIME = String.raw`(?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d(?:\.\d{1,9})?(?:Z|[+-](?:[01]\d|2[0-3]):[0-5]\d)`;
const USUAL_DATE = new RegExp(`^${USUAL_DAY}$`);
const USUAL_DATE_TIME = new RegExp(`^${USUAL_DAY}T${USUAL_TIME}$`);

function isDate(text: string): boolean {
  if (USUAL_DATE.test(text)) return true;
  const [, year, month, day] = DATE.exec(text) ?? [];
  return month === "02" && day === "29" && Number(year) % (Number(year) % 100 === 0 ? 400 : 4) === 0;
}

function isTime(text: string, needsZone: boolean): boolean {
  const parts = TIME.exec(text);
  if (!parts || (needsZone && !parts[4])) return false;
  const part = (index: number): number => Number(parts[index] ?? 0);
  if (part(6) > 23 || part(7) > 59) return false;
  if (part(1) <= 23 && part(2) <= 59 && part(3) < 60) return true;
  // A leap second falls in the last minute of a UTC day.
  const east = parts[5] === "-" ? -1 : 1;
  const minute = part(2) - east * part(7);
  const hour = part(1) - east * part(6) - (minute < 0 ? 1 : 0);
  return (hour === 23 || hour === -1) && (minute === 59 || minute === -1) && part(3) < 61;
}

function isDateTime(text: string, needsZone: boolean): boolean {
  return /^[t\s]$/i.test(text.charAt(10)) && isDate(text.slice(0, 10)) && isTime(text.slice(11), needsZone);
}

export const dateFormat: TextTest = { test: isDate };
export const timeFormat: TextTest = { test: (text) => isTime(text, true) };
export const isoTimeFormat: TextTest = { test: (text) => isTime(text, false) };
export const dateTimeFormat: TextTest = { test: (text) => USUAL_DATE_TIME.test(text) || isDateTime(text, true) };
export const isoDateTimeFormat: TextTest = { test: (text) => USUAL_DATE_TIME.test(text) || isDateTime(text, false) };

/** One line of base64 is enough, as it is for ajv-formats. */
export const byteFormat: TextTest = /^(?:[A-Za-z\d+/]{4})*(?:[A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/m;

export const regexFormat: TextTest = {
  test(text: string): boolean {
    try {
      new RegExp(text);
      return !/[^\\]\\Z/.test(text);
    } catch {
      return false;
    }
  },
};

/** RFC 3986, appendix A. */
function uriExpression(): RegExp {
  const plain = "a-z\\d\\-._~!$&'()*+,;=";
  const character = (others: string): string => `(?:[${plain}${others}]|%[\\da-f]{2})`;
  const group = "[\\da-f]{1,4}";
  const octet = "(?:25[0-5]|2[0-4]\\d|[01]?\\d\\d?)";
  const last32Bits = `(?:${group}:${group}|(?:${octet}\\.){3}${octet})`;
  const tails = [4, 3, 2, 1, 0].map((groups) => `(?:${group}:){${groups}}${last32Bits}`).concat(group, "");
  const shortened = tails.map((tail, index) => `(?:(?:${group}:){0,${index}}${group})?::${tail}`);
  const ipv6 = [`(?:${group}:){6}${last32Bits}`, `::(?:${group}:){5}${last32Bits}`, ...shortened].join("|");
  const host = `(?:\\[(?:${ipv6}|v[\\da-f]+\\.[${plain}:]+)\\]|${character("")}*)`;
  const segments = `(?:/${character(":@")}*)*`;
  const rootless = `${character(":@")}+${segments}`;
  const hierarchy = `//?(?:${character(":")}*@)?${host}(?::\\d*)?${segments}|/(?:${rootless})?|${rootless}`;
  return new RegExp(
    `^[a-z][a-z\\d+\\-.]*:(?:${hierarchy})(?:\\?${character(":@/?")}*)?(?:#${character(":@/?")}*)?$`,
    "i",
  );
}

export const uriFormat: TextTest = uriExpression();
