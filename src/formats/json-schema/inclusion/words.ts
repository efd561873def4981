import {
  type Expression,
  FIRST_ASTRAL,
  LAST_CODE_POINT,
  type Machine,
  matcherOf,
  type State,
  surrogatesOf,
} from "./automata.js";
import { type Search, Undecidable } from "./goal.js";

export interface Language {
  readonly within: readonly Expression[];
  readonly outside: readonly Expression[];
  readonly except: readonly string[];
  readonly least: number;
  readonly most: number;
}

const MAX_SEARCHED_STATES = 20_000;
const [HIGH_SURROGATE, LOW_SURROGATE, AFTER_SURROGATES] = [0xd800, 0xdc00, 0xe000] as const;
const EMOJI = 0x1f600;
const READABLE = [..."abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.:/@ "].map((text) =>
  text.charCodeAt(0),
);

function halfOf(character: number): "high" | "low" | "" {
  if (character < HIGH_SURROGATE || character >= AFTER_SURROGATES) return "";
  return character < LOW_SURROGATE ? "high" : "low";
}

/** Where some set of a machine starts or ends. */
function edgesOf(machines: readonly Machine[]): number[] {
  const sets = machines.flatMap((machine) => [...machine.sets.values()]);
  return sets.flatMap((set) => set.ranges.flatMap(({ min, max }) => [min, max + 1]));
}

/** The pairs of surrogates at which the machines that read units may start to differ, between any two `edges`. */
function pairsOf(machines: readonly Machine[], edges: readonly number[]): number[] {
  const units = new Set([HIGH_SURROGATE, LOW_SURROGATE, ...edgesOf(machines.filter(({ readsUnits }) => readsUnits))]);
  const between = (all: Iterable<number>, from: number, to: number): number[] =>
    [...new Set(all)].filter((one) => one >= from && one < to);
  const rows = between(edges, FIRST_ASTRAL, LAST_CODE_POINT + 1).flatMap((edge) =>
    [0, 1].map((by) => surrogatesOf(edge)[0] + by),
  );
  const lows = between(units, LOW_SURROGATE, AFTER_SURROGATES);
  return between([...units, ...rows], HIGH_SURROGATE, LOW_SURROGATE).flatMap((high) =>
    lows.map((low) => String.fromCharCode(high, low).codePointAt(0) as number),
  );
}

/** One character of each kind that the machines tell apart, the most readable first. */
function alphabetOf(machines: readonly Machine[], except: readonly string[], search: Search): number[] {
  const singles = new Set(except.flatMap((text) => [...text].map((one) => one.codePointAt(0) ?? 0)));
  const edges = [0, AFTER_SURROGATES, ...edgesOf(machines), ...[...singles].flatMap((one) => [one, one + 1])];
  const rare = [...edges, ...pairsOf(machines, edges), HIGH_SURROGATE, LOW_SURROGATE].sort((a, b) => a - b);
  const printable = Array.from({ length: 95 }, (_, index) => index + 32);
  const tests = new Map(
    machines.flatMap((machine) => [...machine.sets].map(([key, set]) => [machine.readsUnits + key, { machine, set }])),
  );
  const kindOf = (character: number): string => {
    let kind = "";
    for (const { machine, set } of tests.values()) {
      for (const unit of machine.spelling(character)) kind += set.has(unit) ? 1 : 0;
    }
    return kind;
  };
  const kinds = new Map<string, number>();
  const all = [...new Set([...READABLE, ...printable, 0xe9, EMOJI, ...singles, ...rare])];
  search.spend((edges.length + all.length * tests.size) >> 3);
  // A lone surrogate cannot stand everywhere, so it is the last resort, and stands only for those of its own half.
  for (const character of [...all.filter((one) => !halfOf(one)), ...all.filter(halfOf)]) {
    if (character > LAST_CODE_POINT) continue;
    const kind = singles.has(character) ? `=${character}` : kindOf(character);
    const own = kind + halfOf(character);
    if (!kinds.has(kind) && !kinds.has(own)) kinds.set(own, character);
  }
  return [...kinds.values()];
}

interface Visit {
  readonly states: readonly State[];
  readonly length: number;
  /** The text so far, while it starts one of the exceptions. */
  readonly prefix: string | undefined;
  readonly character?: string;
  readonly before?: Visit;
}

function textOf(visit: Visit): string {
  const characters: string[] = [];
  for (let at: Visit | undefined = visit; at; at = at.before) characters.push(at.character ?? "");
  return characters.reverse().join("");
}

/** Words of the language, shortest first. If there are none it is empty; where it is only approximated, a word may be wrong. */
export function* wordsOf({ within, outside, except, least, most }: Language, search: Search): Generator<string> {
  const required = within.flatMap((expression) => matcherOf(expression, true));
  const refused = outside.map((expression) => matcherOf(expression, false));
  const parts = [...required, ...refused.flat()];
  const machines = parts.map(({ machine }) => machine);
  const alphabet = alphabetOf(machines, except, search);
  const exceptions = new Set(except);
  search.spend(except.reduce((sum, text) => sum + text.length, 0) >> 2);
  const prefixes = new Set(
    except.flatMap((text) => Array.from({ length: text.length }, (_, end) => text.slice(0, end + 1))),
  );

  const isWord = ({ states, length, prefix }: Visit): boolean => {
    if (length < least || (prefix !== undefined && exceptions.has(prefix))) return false;
    const met = parts.map(
      ({ machine, wanted }, index) => (length === 0 ? machine.acceptsEmpty : states[index]?.accepts) === wanted,
    );
    return (
      met.splice(0, required.length).every(Boolean) &&
      refused.every((matcher) => met.splice(0, matcher.length).includes(false))
    );
  };
  const seen = new Set<string>();
  const visits: Visit[] = [{ states: machines.map(({ start }) => start), length: 0, prefix: "" }];
  if (isWord(visits[0] as Visit)) yield "";
  for (const before of visits) {
    if (before.length >= most) return;
    search.spend(2 * alphabet.length);
    if (visits.length > MAX_SEARCHED_STATES) throw new Undecidable("the patterns' automata have too many states");
    const last = halfOf(before.character?.codePointAt(0) ?? 0);
    for (const code of alphabet) {
      // The two would be one character.
      if (last === "high" && halfOf(code) === "low") continue;
      const states = machines.map((machine, index) => machine.step(before.states[index] as State, code, search));
      if (required.some(({ wanted }, index) => wanted && states[index]?.nodes.length === 0)) continue;
      const character = String.fromCodePoint(code);
      const prefix =
        before.prefix !== undefined && prefixes.has(before.prefix + character) ? before.prefix + character : undefined;
      const visit = { states, length: before.length + 1, prefix, character, before };
      if (isWord(visit)) yield textOf(visit);
      const key = `${states.map(({ id }) => id).join()}/${Math.min(visit.length, least)}${halfOf(code)}/${prefix ?? ""}`;
      if (!seen.has(key)) visits.push(visit);
      seen.add(key);
    }
  }
}
