import { canonicalJson, type Json } from "../../../model/json.js";
import {
  ANYTHING,
  type Answer,
  type Demand,
  EMPTY,
  fails,
  firstFound,
  found,
  type Goal,
  holds,
  type Literal,
  limits,
  type Search,
  unknown,
} from "./goal.js";

const MAX_WITNESS_ITEMS = 200_000;
const STEPS_PER_POSITION = 20;

/** From `from` on, between `least` and `most` items meet `value`. */
interface Count {
  readonly value: Demand;
  readonly from: number;
  readonly least: number;
  readonly most: number;
}

/** An array so far: the goal and value of its last item, and how many items each count has seen. */
interface Draft {
  readonly length: number;
  readonly counted: readonly number[];
  readonly goal: Goal;
  readonly answer: Answer;
  /** Why one of its items may not exist. */
  readonly doubt?: Answer;
  readonly before?: Draft;
}

function itemsOf(draft: Draft): Draft[] {
  const items: Draft[] = [];
  for (let at = draft; at.before; at = at.before) items.push(at);
  return items.reverse();
}

function* pairsBelow(end: number): Generator<[number, number]> {
  for (let second = 1; second < end; second++) for (let first = 0; first < second; first++) yield [first, second];
}

class ArraySearch {
  readonly counts: Count[] = [];
  readonly least: number;
  readonly most: number;
  /** From here on, all positions are alike. */
  readonly fixed: number;
  readonly #moves = new Map<number, { goal: Goal; answer: Answer; hits: boolean[] }[]>();

  constructor(
    readonly literals: Goal,
    readonly search: Search,
  ) {
    const nodes = literals.filter(({ role }) => role !== "declares").map(({ node }) => node);
    for (const { contains, minContains = 1, maxContains = Number.POSITIVE_INFINITY, someItem } of nodes) {
      if (contains) this.counts.push({ value: contains, from: 0, least: minContains, most: maxContains });
      if (someItem) this.counts.push({ ...someItem, least: 1, most: Number.POSITIVE_INFINITY });
    }
    [this.least, this.most] = limits(nodes, "minItems", "maxItems");
    this.fixed = Math.max(
      0,
      ...literals.map(({ node }) => node.prefixItems?.length ?? 0),
      ...this.counts.map(({ from }) => from),
    );
  }

  goalAt(index: number): Goal {
    return this.literals.flatMap(({ node, role }): Literal[] => {
      const schema = node.prefixItems?.[index] ?? node.items;
      const declared: Literal[] = node.contains && role !== "holds" ? [{ node: node.contains, role: "declares" }] : [];
      return schema ? [{ node: schema, role }, ...declared] : declared;
    });
  }

  /** The kinds of item that can stand at a position, by the counts that they add to. */
  movesAt(position: number): { goal: Goal; answer: Answer; hits: boolean[] }[] {
    const index = Math.min(position, this.fixed);
    let moves = this.#moves.get(index);
    if (moves) return moves;
    this.search.spend(STEPS_PER_POSITION);
    const move = (goal: Goal, hits: boolean[]): NonNullable<typeof moves> => {
      const answer = this.search.solve(goal);
      return answer.is === "empty" ? [] : [{ goal, answer, hits }];
    };
    moves = move(this.goalAt(index), []);
    for (const { value, from, most } of this.counts) {
      moves = moves.flatMap(({ goal, hits }) => [
        ...(index < from ? [] : move([...goal, holds(value)], [...hits, true])),
        ...move(Number.isFinite(most) ? [...goal, fails(value)] : goal, [...hits, false]),
      ]);
    }
    this.#moves.set(index, moves);
    return moves;
  }

  /** The shortest arrays that meet all but `uniqueItems`, one for each way to end. */
  *drafts(): Generator<Draft> {
    const { counts, least, most, fixed } = this;
    if (least > most || counts.some((count) => count.least > Math.min(count.most, most))) return;
    // Past the fixed positions only an upper count can end an array, so one that must be too long need not be walked.
    const isEndless = least > MAX_WITNESS_ITEMS && counts.every((count) => !Number.isFinite(count.most));
    const longest = isEndless ? fixed + 1 : MAX_WITNESS_ITEMS;
    const seen = new Set<string>();
    const drafts: Draft[] = [{ length: 0, counted: counts.map(() => 0), goal: [], answer: EMPTY }];
    for (const before of drafts) {
      if (before.length >= least && counts.every((count, index) => (before.counted[index] ?? 0) >= count.least))
        yield before;
      if (before.length >= most) continue;
      if (before.length >= longest) {
        return yield {
          ...before,
          doubt: unknown(`an array that shows the difference would have over ${MAX_WITNESS_ITEMS} items`),
        };
      }
      for (const { goal, answer, hits } of this.movesAt(before.length)) {
        this.search.spend(1);
        const sums = before.counted.map((sum, index) => sum + Number(hits[index]));
        if (counts.some((count, index) => (sums[index] ?? 0) > count.most)) continue;
        const counted = counts.map((count, index) =>
          Math.min(sums[index] ?? 0, Number.isFinite(count.most) ? count.most : count.least),
        );
        const doubt = before.doubt ?? (answer.is === "unknown" ? answer : undefined);
        const key = `${Math.min(before.length + 1, Math.max(least, fixed))}/${counted.join()}/${doubt?.is}`;
        if (!seen.has(key)) drafts.push({ length: before.length + 1, counted, goal, answer, doubt, before });
        seen.add(key);
      }
    }
  }

  any(): Answer {
    return firstFound(
      this.drafts(),
      (draft) => draft.doubt ?? found(itemsOf(draft).map(({ answer }) => (answer as { value: Json }).value)),
    );
  }

  /** Up to `count` different values for a goal, and whether there are no more. */
  #distinct(goal: Goal, count: number): { values: Json[]; complete: boolean } {
    const values: Json[] = [];
    while (values.length < count) {
      this.search.spend(2 * values.length);
      const answer = this.search.solve(values.length === 0 ? goal : [...goal, fails({ enum: [...values] })]);
      if (answer.is !== "found") return { values, complete: answer.is === "empty" };
      values.push(answer.value);
    }
    return { values, complete: false };
  }

  /** Gives each position a value of its own, moving earlier ones aside where they have another choice. */
  #allDifferent(goals: readonly Goal[]): Answer {
    const choices = new Map([...new Set(goals)].map((goal) => [goal, this.#distinct(goal, goals.length)]));
    const owners = new Map<string, number>();
    const items: Json[] = [];
    const place = (index: number, tried: Set<string>): boolean => {
      const values = choices.get(goals[index] as Goal)?.values ?? [];
      this.search.spend(values.length >> 3);
      const free = values.find((value) => !owners.has(canonicalJson(value)));
      return (free === undefined ? values : [free]).some((value) => {
        const key = canonicalJson(value);
        const owner = owners.get(key);
        if (tried.has(key) || (tried.add(key) && owner !== undefined && !place(owner, tried))) return false;
        owners.set(key, index);
        items[index] = value;
        return true;
      });
    };
    if (goals.every((_, index) => place(index, new Set()))) return found(items);
    const exhaustive = [...choices.values()].every(
      ({ values, complete }) => complete || values.length === goals.length,
    );
    return exhaustive ? EMPTY : unknown('not enough different items were found for "uniqueItems"');
  }

  unique(): Answer {
    // No array is longer than its positions have different values.
    if (this.least > this.fixed + 1) {
      const { values, complete } = this.#distinct(this.goalAt(this.fixed), Math.min(this.least - this.fixed, 64));
      if (complete && values.length < this.least - this.fixed) return EMPTY;
    }
    return firstFound(this.drafts(), (draft) => {
      const answer = draft.doubt ?? this.#allDifferent(itemsOf(draft).map(({ goal }) => goal));
      return answer.is === "empty" && this.counts.length > 0
        ? unknown('"uniqueItems" and "contains" restrict the same items')
        : answer;
    });
  }

  repeating(): Answer {
    if (this.any().is === "empty") return EMPTY;
    return firstFound(pairsBelow(this.fixed + 2), ([first, second]) =>
      // Values that add to the same counts are interchangeable, so one of each kind decides.
      firstFound(this.movesAt(first), (one) =>
        firstFound(this.movesAt(second), (other) => {
          const twin = this.search.solve([...one.goal, ...other.goal]);
          if (twin.is !== "found") return twin;
          const prefixItems = Array.from({ length: second + 1 }, (_, index) =>
            index === first || index === second ? { enum: [twin.value] } : ANYTHING,
          );
          return new ArraySearch([...this.literals, holds({ prefixItems, minItems: second + 1 })], this.search).any();
        }),
      ),
    );
  }
}

export function findArray(literals: Goal, search: Search): Answer {
  const asks = (field: "uniqueItems" | "repeatsItem"): boolean =>
    literals.some(({ node, role }) => role !== "declares" && node[field]);
  const arrays = new ArraySearch(literals, search);
  if (asks("uniqueItems")) return asks("repeatsItem") ? EMPTY : arrays.unique();
  return asks("repeatsItem") ? arrays.repeating() : arrays.any();
}
