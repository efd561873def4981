import { InputError } from "../../model/input-error.js";

export function checkTopicName(topic: string): void {
  if (!/^(?!\.\.?$)[\w.-]{1,249}$/.test(topic))
    throw new InputError(`"${topic}" is no topic name.`, { fix: "Use letters, digits, dots, dashes and _." });
}
