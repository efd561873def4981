import { createRequire } from "node:module";
import type { CharSet, Concatenation, Element, NFA, NoParent } from "refa";
import { BoundedMap } from "../../../model/remembered.js";
import { type Search, Undecidable } from "./goal.js";

export interface Expression {
  readonly source: string;
  readonly flags: string;
}

export interface Language {
  readonly within: readonly Expression[];
  readonly outside: readonly Expression[];
  readonly except: readonly string[];
  readonly least: number;
  readonly most: number;
}

const MAX_NFA_STATES = 20_000;
const MAX_SEARCHED_STATES = 20_000;
const MAX_REMEMBERED_EXPRESSIONS = 200;
const LAST_CODE_POINT = 0x10ffff;
/** `^` and `$` become two more characters, which are read, any number of times, before and after the text. */
const [START, END] = [LAST_CODE_POINT + 1, LAST_CODE_POINT + 2] as const;
const READABLE = [..."abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ-_.:/@ "].map((text) =>
  text.charCodeAt(0),
);

const refa = (): typeof import("refa") => createRequire(import.meta.url)("refa");

type Elements = NoParent<Element>[];
type Alternatives = readonly NoParent<Concatenation>[];

interface State {
  readonly nodes: readonly NFA.Node[];
  readonly id: number;
  readonly accepts: boolean;
  readonly next: Map<number, State>;
}

/** An NFA that is made deterministic as far as it is walked. */
class Machine {
  readonly start: State;
  readonly acceptsEmpty: boolean;
  readonly sets = new Map<string, CharSet>();
  readonly #numbers = new Map<NFA.Node, number>();
  readonly #states = new Map<string, State>();

  constructor(readonly nfa: NFA) {
    for (const node of nfa.nodes()) {
      this.#numbers.set(node, this.#numbers.size);
      for (const set of node.out.values()) this.sets.set(set.toRangesString(), set);
    }
    this.start = this.#state(this.#across([nfa.initial], [START]));
    this.acceptsEmpty = this.#across([nfa.initial], [START, END]).some((node) => nfa.finals.has(node));
  }

  step(state: State, character: number, search: Search): State {
    let next = state.next.get(character);
    if (!next) {
      search.spend(10 + state.nodes.length);
      const targets = new Set<NFA.Node>();
      for (const node of state.nodes) for (const [target, set] of node.out) if (set.has(character)) targets.add(target);
      next = this.#state([...targets]);
      state.next.set(character, next);
    }
    return next;
  }

  get size(): number {
    return this.#states.size;
  }

  #across(nodes: readonly NFA.Node[], anchors: readonly number[]): NFA.Node[] {
    const reached = new Set(nodes);
    for (const node of reached)
      for (const [target, set] of node.out) if (anchors.some((anchor) => set.has(anchor))) reached.add(target);
    return [...reached];
  }

  #state(nodes: readonly NFA.Node[]): State {
    const key = Uint32Array.from(nodes, (node) => this.#numbers.get(node) ?? 0)
      .sort()
      .join();
    let state = this.#states.get(key);
    if (!state) {
      const accepts = this.#across(nodes, [END]).some((node) => this.nfa.finals.has(node));
      state = { nodes, id: this.#states.size, accepts, next: new Map() };
      this.#states.set(key, state);
    }
    return state;
  }
}

/** A text matches if every machine gives its wanted answer. */
type Matcher = readonly { readonly machine: Machine; readonly wanted: boolean }[];

/** What an automaton cannot express is replaced by something that matches more (`generous`), or else less. */
function buildMatcher({ source, flags }: Expression, generous: boolean): Matcher {
  const { CharSet, JS, NFA } = refa();
  const character = (min: number, max = min): NoParent<Element> => ({
    type: "CharacterClass",
    characters: CharSet.fromRange(END, { min, max }),
  });
  const sequence = (elements: Elements): NoParent<Concatenation> => ({ type: "Concatenation", elements });
  const anything: NoParent<Element> = {
    type: "Quantifier",
    lazy: false,
    min: 0,
    max: Number.POSITIVE_INFINITY,
    alternatives: [sequence([character(0, LAST_CODE_POINT)])],
  };
  const group = (alternatives: Alternatives): NoParent<Element> => ({
    type: "Alternation",
    alternatives: [...alternatives],
  });

  const anchorOf = (element: NoParent<Element> | undefined): number | undefined => {
    if (element?.type !== "Assertion" || !element.negate || element.alternatives.length !== 1) return undefined;
    const [only, more] = element.alternatives[0]?.elements ?? [];
    if (more || only?.type !== "CharacterClass" || !only.characters.isAll) return undefined;
    return element.kind === "behind" ? START : END;
  };
  const convert = (elements: Elements, more: boolean): NoParent<Concatenation> =>
    sequence(
      elements.flatMap((element): Elements => {
        if (element.type === "CharacterClass") {
          const { characters } = element;
          const astral =
            characters.maximum < LAST_CODE_POINT && characters.has(0xd800)
              ? [{ min: 0x10000, max: LAST_CODE_POINT }]
              : [];
          return [{ type: "CharacterClass", characters: characters.resize(END).union(astral) }];
        }
        if (element.type === "Alternation" || element.type === "Quantifier") {
          return [{ ...element, alternatives: element.alternatives.map((inner) => convert(inner.elements, more)) }];
        }
        const anchor = anchorOf(element);
        if (anchor !== undefined) return [character(anchor)];
        return more ? (element.type === "Unknown" ? [anything] : []) : [group([])];
      }),
    );
  const machine = (before: Elements, alternatives: Alternatives, more: boolean): Machine => {
    const whole = sequence([...before, group(alternatives.map(({ elements }) => convert(elements, more))), anything]);
    return new Machine(NFA.fromRegex([whole], { maxCharacter: END }, {}, new NFA.LimitedNodeFactory(MAX_NFA_STATES)));
  };

  const { alternatives } = JS.Parser.fromLiteral({ source, flags }).parse({
    backreferences: "unknown",
    maxNodes: MAX_NFA_STATES,
  }).expression;
  const elements = alternatives.length === 1 ? (alternatives[0]?.elements ?? []) : [];
  if (anchorOf(elements[0]) !== START) return [{ machine: machine([anything], alternatives, generous), wanted: true }];
  // A lookahead at the very start is one more condition on the whole text.
  const matcher: Matcher[number][] = [];
  let index = 1;
  for (let next = elements[index]; next?.type === "Assertion" && next.kind === "ahead"; next = elements[++index]) {
    matcher.push({ machine: machine([], next.alternatives, generous !== next.negate), wanted: !next.negate });
  }
  return [...matcher, { machine: machine([], [sequence(elements.slice(index))], generous), wanted: true }];
}

const matchers = new BoundedMap<string, Matcher>(MAX_REMEMBERED_EXPRESSIONS);

function matcherOf(expression: Expression, generous: boolean): Matcher {
  const key = `${generous}/${expression.flags}/${expression.source}`;
  let matcher = matchers.get(key);
  if (!matcher || matcher.some(({ machine }) => machine.size > MAX_NFA_STATES)) {
    try {
      matcher = buildMatcher(expression, generous);
    } catch (cause) {
      throw new Undecidable(`the pattern ${JSON.stringify(expression.source)} is too large for a finite automaton`, {
        cause,
      });
    }
    matchers.set(key, matcher);
  }
  return matcher;
}

/** One character of each kind that the machines tell apart, the most readable first. */
function alphabetOf(machines: readonly Machine[], except: readonly string[]): number[] {
  const sets = [...new Map(machines.flatMap((machine) => [...machine.sets])).values()];
  const singles = new Set(except.flatMap((text) => [...text].map((one) => one.codePointAt(0) ?? 0)));
  const edges = [
    0,
    0xd800,
    0xe000,
    ...sets.flatMap((set) => set.ranges.flatMap(({ min, max }) => [min, max + 1])),
    ...[...singles].map((one) => one + 1),
  ];
  const printable = Array.from({ length: 95 }, (_, index) => index + 32);
  const kinds = new Map<string, number>();
  for (const character of new Set([...READABLE, ...printable, 0xe9, ...singles, ...edges.sort((a, b) => a - b)])) {
    const kind = singles.has(character) ? `=${character}` : sets.map((set) => (set.has(character) ? 1 : 0)).join("");
    if (character <= LAST_CODE_POINT && !kinds.has(kind)) kinds.set(kind, character);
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
  const alphabet = alphabetOf(machines, except);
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
    for (const code of alphabet) {
      const states = machines.map((machine, index) => machine.step(before.states[index] as State, code, search));
      if (required.some(({ wanted }, index) => wanted && states[index]?.nodes.length === 0)) continue;
      const character = String.fromCodePoint(code);
      const prefix =
        before.prefix !== undefined && prefixes.has(before.prefix + character) ? before.prefix + character : undefined;
      const visit = { states, length: before.length + 1, prefix, character, before };
      if (isWord(visit)) yield textOf(visit);
      const key = `${states.map(({ id }) => id).join()}/${Math.min(visit.length, least)}/${prefix ?? ""}`;
      if (!seen.has(key)) visits.push(visit);
      seen.add(key);
    }
  }
}
