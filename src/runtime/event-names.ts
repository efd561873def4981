/** What .NET puts after a class name. */
const ASSEMBLY = /,\s*[\w.]+(?:,\s*\w+=[^,]*)*$/;
const MAX_REMEMBERED = 10_000;

/** The parts of a Java or .NET class name, or of a URN, each after a dot. */
function dotted(name: string): string {
  return `.${name
    .trim()
    .replace(ASSEMBLY, "")
    .replace(/[:$+/]/g, ".")}`;
}

/** A lone word in lower case, as in `order.paid`, is too little to go by. */
function endsIn(whole: string, tail: string): boolean {
  return whole.endsWith(tail) && /\p{Lu}|.[._-]/u.test(tail);
}

/** `OrderPaid`, from `com.shop.OrderPaid` or `urn:message:Shop:OrderPaid`. */
export function shortClassName(type: string): string {
  const name = dotted(type.split(";", 1)[0] ?? "");
  return name.slice(name.lastIndexOf(".") + 1);
}

/** Tells which event a row's type stands for. */
export class EventNames {
  readonly known: ReadonlySet<string>;
  readonly #byType = new Map<string, string | null>();

  constructor(events: Iterable<string>) {
    this.known = new Set(events);
  }

  /** The event of that name; or else the longest that the type ends in; or else the only one that ends in the type. */
  named(type: string): string | undefined {
    let event = this.#byType.get(type);
    if (event === undefined) {
      // A copy, since a slice would keep all the text that it was cut from.
      const own = [...type].join("");
      event = this.known.has(own) ? own : this.#byTail(own);
      if (this.#byType.size >= MAX_REMEMBERED) this.#byType.clear();
      this.#byType.set(own, event);
    }
    return event ?? undefined;
  }

  #byTail(type: string): string | null {
    const events = [...this.known].map((event) => ({ event, parts: dotted(event) }));
    // MassTransit lists the message's own type first, then its base types.
    for (const name of type.split(";").map(dotted)) {
      const tails = events.filter(({ parts }) => parts === name || endsIn(name, parts));
      const longest = Math.max(...tails.map(({ parts }) => parts.length));
      const [match, another] =
        tails.length > 0
          ? tails.filter(({ parts }) => parts.length === longest)
          : events.filter(({ parts }) => endsIn(parts, name));
      if (match) return another ? null : match.event;
    }
    return null;
  }
}
