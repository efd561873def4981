import { createRequire } from "node:module";
import type { CharSet, Concatenation, Element, NFA, NoParent } from "refa";
import { BoundedMap } from "../../../model/remembered.js";
import { type Search, Undecidable } from "./goal.js";

export interface Expression {
  readonly source: string;
  readonly flags: string;
}

const MAX_NFA_STATES = 20_000;
const MAX_REMEMBERED_EXPRESSIONS = 200;
export const FIRST_ASTRAL = 0x10000;
export const LAST_CODE_POINT = 0x10ffff;
/** `^` and `$` become two more characters, which are read, any number of times, before and after the text. */
const [START, END] = [LAST_CODE_POINT + 1, LAST_CODE_POINT + 2] as const;

const refa = (): typeof import("refa") => createRequire(import.meta.url)("refa");

type Elements = NoParent<Element>[];
type Alternatives = readonly NoParent<Concatenation>[];

export interface State {
  readonly nodes: readonly NFA.Node[];
  readonly id: number;
  readonly accepts: boolean;
  readonly next: Map<number, State>;
}

export function surrogatesOf(character: number): [number, number] {
  const text = String.fromCodePoint(character);
  return [text.charCodeAt(0), text.charCodeAt(1)];
}

function nodesAfter(nodes: readonly NFA.Node[], character: number): readonly NFA.Node[] {
  const targets = new Set<NFA.Node>();
  for (const node of nodes) for (const [target, set] of node.out) if (set.has(character)) targets.add(target);
  return [...targets];
}

/** An NFA that is made deterministic as far as it is walked. */
export class Machine {
  readonly start: State;
  readonly acceptsEmpty: boolean;
  readonly sets = new Map<string, CharSet>();
  readonly #numbers = new Map<NFA.Node, number>();
  readonly #states = new Map<string, State>();

  constructor(
    readonly nfa: NFA,
    /** Outside Unicode mode, a character such as an emoji is read as two surrogates. */
    readonly readsUnits: boolean,
  ) {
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
      next = this.#state(this.spelling(character).reduce(nodesAfter, state.nodes));
      state.next.set(character, next);
    }
    return next;
  }

  spelling(character: number): number[] {
    return this.readsUnits && character >= FIRST_ASTRAL ? surrogatesOf(character) : [character];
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
        if (element.type === "CharacterClass")
          return [{ type: "CharacterClass", characters: element.characters.resize(END) }];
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
    const nfa = NFA.fromRegex([whole], { maxCharacter: END }, {}, new NFA.LimitedNodeFactory(MAX_NFA_STATES));
    return new Machine(nfa, !flags.includes("u"));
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

export function matcherOf(expression: Expression, generous: boolean): Matcher {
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
