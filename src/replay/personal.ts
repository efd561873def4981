// What names say about personal data. Most schemas mark none of it, and a wrong guess only costs a pseudonym.
import { anyOf, endsIn, holds, wordsOf } from "./names.js";

/** Personal wherever in a name it stands. */
const INTIMATE = anyOf(`birth birthday birthdate born dob salary salaries wages? compensation garnishment gender sex
  sexual ethnicity ethnic religion religious political marital married nationality citizenship immigration veteran
  criminal conviction disability disabilities wheelchair diagnosis diagnoses diagnosed medical medications? symptoms?
  allergy allergies blood bmi glucose cholesterol hiv pregnant pregnancy smoker smoking diabetic diabetes sick diet dietary`);
/** Personal or secret as the thing that a name ends in: `email_verified` and `token_count` only speak of one. */
const SECRET = anyOf(`e?mails? phone telephone mobile msisdn ssn passport mrn password passwd secret token iban pan cvv
  cvc pin income race surname username nickname street zip zipcode postcode postal plate ip lat lng lon latitude
  longitude`);
/** What may follow that thing. */
const FILLER = anyOf(`number no address date type status amount codes? cents minor hash line\\d? deg`);
const PHRASE =
  /(^|_)(card_number|api_key|account_number|(tax|national)_(id|number)|(licen[cs]e|insurance|security)_number|credit_score|background_check|heart_rate|meal_(type|preference|choice)|union_member(ship)?|(hourly|pay)_rate|(net|gross|base)_pay|(first|last|middle|full|given|family|maiden|legal)_name)(_|$)|(^|_)address(_?line)?_?\d?$|^age(_years)?$/;
const PERSON = anyOf(`users? customers? riders? drivers? passengers? patients? doctor physician employees? manager
  members? buyer seller recipient sender guests? author contact (card)?holder applicant candidate students? person
  subscriber courier profile body`);
const BODY = anyOf("age weight height");
/** In an event about someone's health or employment, even a `result` or an `amount` is personal. */
const PRIVATE_RECORD = anyOf(
  "patients? mrn diagnosis diagnoses medications? prescriptions? salary wages? payslips? payroll",
);
const PRIVATE_EVENT = anyOf("employees? employment leave absence lab vitals clinical medical");

/** Whether the field at the end of the path is named as a secret, or as personal data. */
export function isSensitiveName(path: string): boolean {
  const [name = "", holder = ""] = path.split(".").reverse();
  const words = wordsOf(name);
  return (
    holds(INTIMATE, name) ||
    SECRET.test(words.findLast((word) => !FILLER.test(word)) ?? "") ||
    PHRASE.test(words.join("_")) ||
    (words.at(-1) === "name" && endsIn(PERSON, words.at(-2) ?? holder))
  );
}

/** Tells the paths whose values may say something about a person. `names` are those of all the event's fields. */
export function personalPaths(event: string, names: readonly string[]): (path: string) => boolean {
  const isPrivate = holds(PRIVATE_EVENT, event) || [event, ...names].some((name) => holds(PRIVATE_RECORD, name));
  return (path) => {
    const steps = path.split(".");
    // A bare `status` says how far a process has got.
    if (steps.at(-1)?.toLowerCase() === "status") return holds(INTIMATE, path);
    return (
      isPrivate ||
      steps.some((_, last) => isSensitiveName(steps.slice(0, last + 1).join("."))) ||
      (holds(BODY, path) && holds(PERSON, `${event} ${path}`))
    );
  };
}
