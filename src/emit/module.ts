import { Code, js } from "./code.js";

/** What is declared for one subject, which is seldom more than a few things. */
interface Declared {
  readonly hint: string;
  readonly name: Code;
  readonly earlier: Declared | undefined;
}

/** Collects the top-level declarations of one generated module, and the runtime helpers that they use. */
export class ModuleWriter {
  readonly declarations: Code[] = [];
  /** The exports of `src/runtime` that are used, each with the name of its file, less the ending. */
  readonly helpers = new Map<string, string>();
  readonly #taken = new Map<string, number>();
  readonly #declared = new Map<unknown, Declared>();
  readonly #pending: (readonly [name: Code, build: (name: Code) => Code])[] = [];

  /** Names an export of `src/runtime/<file>.ts`. Export names are unique across the runtime. */
  runtime(file: string, name: string): Code {
    this.helpers.set(name, file);
    return new Code(name);
  }

  /** A fresh top-level name. Its `$` keeps it apart from reserved words, globals, runtime helpers and locals. */
  #name(hint: string): Code {
    const stem = /^[A-Za-z_]\w*$/.test(hint) ? hint : hint.replace(/\W+/g, "_").replace(/^(?=\d)/, "_");
    const uses = this.#taken.get(stem) ?? 0;
    this.#taken.set(stem, uses + 1);
    return new Code(`${stem}$${uses || ""}`);
  }

  /**
   * Declares a function once for each `subject` and `hint`, and names it. Nested calls are queued, so recursive types
   * refer to themselves and deep ones use no stack.
   */
  function(subject: unknown, hint: string, build: (name: Code) => Code): Code {
    const known = this.#find(subject, hint);
    if (known) return known;
    const name = this.#declare(subject, hint);
    // The first call builds all, and the loop also meets what is queued meanwhile.
    if (this.#pending.push([name, build]) > 1) return name;
    for (const [next, buildNext] of this.#pending) this.declarations.push(buildNext(next));
    this.#pending.length = 0;
    return name;
  }

  /** Declares a constant once for each distinct expression, and names it. */
  constant(hint: string, value: Code): Code {
    const known = this.#find(value.text, hint);
    if (known) return known;
    const name = this.#declare(value.text, hint);
    this.declarations.push(js`const ${name} = ${value};`);
    return name;
  }

  #find(subject: unknown, hint: string): Code | undefined {
    let declared = this.#declared.get(subject);
    while (declared && declared.hint !== hint) declared = declared.earlier;
    return declared?.name;
  }

  #declare(subject: unknown, hint: string): Code {
    const name = this.#name(hint);
    this.#declared.set(subject, { hint, name, earlier: this.#declared.get(subject) });
    return name;
  }
}
