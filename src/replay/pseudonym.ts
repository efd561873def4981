import { createHmac, hash } from "node:crypto";
import type { Project } from "../model/settings.js";
import { loadKey } from "./pseudonym-key.js";

const DIGITS = "0123456789";
const LOWER = "abcdefghijklmnopqrstuvwxyz";
const UPPER = LOWER.toUpperCase();
const ACCENTED = [..."àáâãäåæçèéêëìíîïðñòóôõöøùúûüýþ"];
const ASTRAL = Array.from({ length: 26 }, (_, index) => String.fromCodePoint(0x1d41a + index));
const HEX = /^(?:[\da-f:-]{8,}|[\dA-F:-]{8,})$/;
const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
const ROUNDS = 6;

type Alphabet = ArrayLike<string> & { indexOf(character: string): number };

/** The characters that may stand for this one. ASCII punctuation and spaces have none: they are the text's shape. */
export function alphabetOf(character: string): Alphabet | undefined {
  if (character > "\x7f") return character.length > 1 ? ASTRAL : ACCENTED;
  return [DIGITS, LOWER, UPPER].find((alphabet) => alphabet.includes(character));
}

function alphabetsOf(text: string): (Alphabet | undefined)[] {
  const characters = [...text];
  if (/^-?[1-9]\d+$/.test(text))
    return characters.map((digit, index) => (index === text.search(/\d/) ? DIGITS.slice(1) : alphabetOf(digit)));
  if (!HEX.test(text) || !/[a-f]/i.test(text)) return characters.map(alphabetOf);
  const hex = DIGITS + (/[A-F]/.test(text) ? UPPER : LOWER).slice(0, 6);
  // A UUID's version and variant say what kind it is, not which.
  const fixed = UUID.test(text) ? [14, 19] : [];
  return characters.map((digit, index) => (hex.includes(digit) && !fixed.includes(index) ? hex : undefined));
}

/** Keyed stand-ins: the same key and value always give the same one, and without the key it says nothing more. */
export class Pseudonyms {
  readonly #key: string;

  constructor(key: string) {
    this.#key = key;
  }

  /** Names the key without giving it away. */
  get fingerprint(): string {
    return this.tag("fingerprint").slice(0, 8);
  }

  tag(text: string): string {
    return this.bytes(`tag ${text}`, 12).toString("hex");
  }

  aggregateTag(id: string): string {
    return this.tag(`aggregate ${id}`);
  }

  bytes(seed: string, length: number): Buffer {
    const secret = createHmac("sha256", this.#key).update(seed).digest("hex");
    const blocks = Array.from({ length: Math.ceil(length / 32) }, (_, index) =>
      hash("sha256", `${index} ${secret}`, "buffer"),
    );
    return Buffer.concat(blocks, length);
  }

  /** A whole number from 0 up to, but not including, `limit`. */
  below(limit: number, seed: string): number {
    return this.bytes(seed, 6).readUIntBE(0, 6) % limit;
  }

  /**
   * Text of the same length and shape: digits for digits, letters for letters of the same case, hex for hex.
   * A Feistel network permutes the texts of one shape, so two ids never become one.
   */
  id(text: string, attempt = 0): string {
    const characters = [...text];
    const places = alphabetsOf(text).flatMap((alphabet, index) => (alphabet ? { alphabet, index } : []));
    for (let round = 0; round < ROUNDS; round++) {
      const moving = places.filter((_, order) => order % 2 === round % 2);
      const others = [...characters];
      for (const { index } of moving) others[index] = "\0";
      const stream = this.bytes(`${attempt} ${round} ${others.join("")}`, moving.length * 2);
      for (const [order, { alphabet, index }] of moving.entries()) {
        const character = characters[index] as string;
        const found = alphabet.indexOf(character);
        const from = found < 0 ? (character.codePointAt(0) as number) : found;
        characters[index] = alphabet[(from + stream.readUInt16BE(order * 2)) % alphabet.length] as string;
      }
    }
    return characters.join("");
  }
}

export function loadPseudonyms(project: Pick<Project, "root">): Pseudonyms {
  return new Pseudonyms(loadKey(project.root));
}
