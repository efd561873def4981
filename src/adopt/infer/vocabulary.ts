import { inWords } from "../../replay/privacy.js";

/** What a field's name says of its values. Each list is matched against whole words, in any case style. */
function anyOf(words: string): RegExp {
  return new RegExp(`^(?:${words.trim().split(/\s+/).join("|")})$`);
}

export function wordsOf(name: string): string[] {
  return inWords(name)
    .split(/[^\p{L}\d]+/u)
    .filter(Boolean);
}

const CATEGORY = anyOf(`status(es)? states? types? kinds? category categories methods? mode channels? reasons? level
  tier plan priority severity source action operation result outcome stage phase roles? direction platform provider
  carrier environment env scheme brand network interval frequency period visibility decision verdict trigger strategy
  policy protocol format unit side scopes? flags? class variant cause resolution`);
const SECRET = anyOf(`e?mail phone mobile ssn passport password passwd secret token iban pan cvv cvc pin birth birthday
  birthdate dob salary wages? income gender sex ethnicity race religion diagnosis medical blood marital disability`);
const PERSON = anyOf(`address names? username login health patient political sexual nationality billing shipping`);
const MONEY = anyOf(`amount price total subtotal fees? cost balance tax vat gross net discount refund payout revenue
  charge tip salary value shipping`);
const TIME = anyOf(`at on time timestamp ts date epoch since until created updated expires expiry deadline iat exp`);
const FREE_KEYS = anyOf(`metadata meta labels tags headers attributes annotations extras? custom users members people
  participants players customers`);
const ID = anyOf("id uuid guid key number no ref reference");

function endsIn(list: RegExp, name: string): boolean {
  return list.test(wordsOf(name).at(-1) ?? "");
}

function holds(list: RegExp, name: string): boolean {
  return wordsOf(name).some((word) => list.test(word));
}

/** Only such a field can be an enum: `status` or `reason_code`, but not an address's `state` or a `blood_type`. */
export function isCategoryPath(path: string, name: string): boolean {
  const last = wordsOf(name).findLast((word) => word !== "code") ?? "";
  if (!CATEGORY.test(last) || holds(SECRET, path)) return false;
  return !holds(PERSON, path) || /^(status|method)$/.test(last);
}

/** `email_verified` and `token_count` only speak of one. */
export function isSensitiveName(name: string): boolean {
  const telling = wordsOf(name).findLast((word) => !/^(number|no|address|date|type|status|amount|code)$/.test(word));
  return SECRET.test(telling ?? "") || /(^|_)(card_number|api_key)$/.test(wordsOf(name).join("_"));
}

export function isMoneyName(name: string): boolean {
  return endsIn(MONEY, name) || wordsOf(name)[0] === "amount";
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
