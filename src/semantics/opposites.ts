import { swappedWord } from "./hints.js";
import { wordsOf } from "./unit-in-name.js";

const OPPOSITES = `enabled:disabled enable:disable allowed:denied allowed:blocked allow:deny visible:hidden min:max
  minimum:maximum start:end first:last before:after old:new previous:next from:to source:destination source:target src:dst
  sender:recipient sender:receiver sent:received inbound:outbound input:output buyer:seller payer:payee buy:sell bid:ask
  won:lost opening:closing in:out checkin:checkout arrival:departure pickup:dropoff origin:destination
  debit:credit lat:lon lat:lng latitude:longitude width:height success:failure succeeded:failed accepted:rejected
  approved:rejected approved:declined open:closed on:off asc:desc ascending:descending include:exclude
  included:excluded inclusive:exclusive used:free active:inactive valid:invalid allowed:disallowed public:private`.split(
  /\s+/,
);

/** Whether a rename turns a name into its opposite: `min_price` to `max_price`, `PAID` to `UNPAID` or `NOT_PAID`. */
export function areOpposites(older: string, newer: string): boolean {
  const denies = (a: string, b: string): boolean =>
    OPPOSITES.includes(`${a}:${b}`) || (a.length > 3 && b.replace(/^(un|non)/, "") === a);
  const [was, is] = swappedWord(older, newer) ?? [];
  if (was && is) return denies(was, is) || denies(is, was);
  const [before = [], after = []] = [older, newer].map(wordsOf);
  const affirmed = (words: string[]): string => words.filter((word) => word !== "not" && word !== "non").join();
  return Math.abs(before.length - after.length) === 1 && affirmed(before) === affirmed(after);
}
