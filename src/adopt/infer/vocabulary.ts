// What a field's name says of its values.
import { anyOf, endsIn, holds, wordsOf } from "../../replay/names.js";

const CATEGORY = anyOf(`status(es)? states? types? kinds? category categories methods? mode channels? reasons? level
  tier plan priority severity source action operation result outcome stage phase roles? direction platform provider
  carrier environment env scheme brand network interval frequency period visibility decision verdict trigger strategy
  policy protocol format unit side scopes? flags? class variant cause resolution`);
const PERSON = anyOf(`address names? username login health billing shipping`);
const LOCATION = anyOf("city street zip postcode postal country address lat latitude");
const MONEY = anyOf(`amount price total subtotal fees? cost balance tax vat gross net discount refund payout revenue
  charge tip salary value shipping fares? tolls? surcharge premium deductible copay rent deposit commission bonus wages?
  pay paid due duty`);
/** As in `daysPastDue` or `pointsBalance`. */
const COUNTED = anyOf("days weeks months years hours minutes instal?lments payments points loyalty num number count");
const TIME = anyOf(`at on time timestamp ts date epoch since until created updated expires expiry deadline iat exp`);
const FREE_KEYS = anyOf(`metadata meta labels tags headers attributes annotations extras? custom users members people
  participants players customers allergies conditions symptoms`);
const ID = anyOf("id uuid guid key number no ref reference");

/** Only such a field can be an enum: `status` or `reason_code`, but not the `state` that stands beside a `city`. */
export function isCategoryPath(path: string, name: string, siblings: readonly string[]): boolean {
  const last = wordsOf(name).findLast((word) => word !== "code") ?? "";
  if (!CATEGORY.test(last) || (last === "state" && holds(LOCATION, siblings.join(" ")))) return false;
  return !holds(PERSON, path) || /^(status|method)$/.test(last);
}

export function isMoneyName(name: string): boolean {
  return (endsIn(MONEY, name) && !COUNTED.test(wordsOf(name)[0] ?? "")) || wordsOf(name)[0] === "amount";
}

export function isCurrencyName(name: string): boolean {
  return /currency|ccy/i.test(name);
}

export function isTimeName(name: string): boolean {
  return holds(TIME, name) && !isIdName(name);
}

export function isIdName(name: string): boolean {
  return endsIn(ID, name);
}

/** An object whose keys its writer chooses: `metadata`, `scoreByPlayer`. */
export function isMapName(name: string): boolean {
  return (
    endsIn(FREE_KEYS, name) ||
    wordsOf(name)
      .slice(0, -1)
      .some((word) => word === "by" || word === "per")
  );
}

/** A key that no programmer chose: an address, an id, a date, a sentence. */
export function isDataKey(key: string): boolean {
  return !/^[$@_]*\p{L}[\p{L}\d_ .:/()%-]{0,63}$/u.test(key) || /\d{4}|\d\D{1,3}\d+\D{1,3}\d/.test(key);
}
