import { Code, js } from "./code.js";

/** Collects the top-level declarations of one generated module, and the runtime helpers that they use. */
export class ModuleWriter {
  readonly declarations: Code[] = [];
  /** The exports of `src/runtime` that are used, each with the name of its file, less the ending. */
  readonly helpers = new Map<string, string>();
  readonly #taken = new Map<string, number>();
  readonly #declared = new Map<unknown, Map<string, Code>>();
  readonly #pending: (() => Code)[] = [];
  #building = false;

  /** Names an export of `src/runtime/<file>.ts`. Export names are unique across the runtime. */
  runtime(file: string, name: string): Code {
    this.helpers.set(name, file);
    return new Code(name);
  }

  /** A fresh top-level name. Its `$` keeps it apart from reserved words, globals, runtime helpers and locals. */
  name(hint: string): Code {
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
    return this.#once(subject, hint, (name) => {
      this.#pending.push(() => build(name));
      if (this.#building) return;
      this.#building = true;
      for (const next of this.#pending) this.declarations.push(next());
      this.#pending.length = 0;
      this.#building = false;
    });
  }

  /** Declares a constant once for each distinct expression, and names it. */
  constant(hint: string, value: Code): Code {
    return this.#once(value.text, hint, (name) => this.declarations.push(js`const ${name} = ${value};`));
  }

  #once(subject: unknown, hint: string, declare: (name: Code) => void): Code {
    let names = this.#declared.get(subject);
    const known = names?.get(hint);
    if (known) return known;
    if (!names) {
      names = new Map();
      this.#declared.set(subject, names);
    }
    const name = this.name(hint);
    names.set(hint, name);
    declare(name);
    return name;
  }
}
