// All of this is for speed; the bundle behaves the same without it.
import { readFileSync } from "node:fs";
import { Visitor } from "rolldown/utils";

/** The modules that oclif's parser imports, but most runs never use, and where they are to be had. */
const SELDOM_USED = {
  ux: "@oclif/core/ux",
  theme: "@oclif/core/ux",
  help: "@oclif/core/help",
  handle: "@oclif/core/handle",
  warn: "@oclif/core/errors",
  error: "@oclif/core/errors",
  logger: "@oclif/core/logger",
  readline: "node:readline",
};

const onFirstUse = (statement, name) =>
  SELDOM_USED[name] ? `= new Proxy({}, { get: (_, name) => require("${SELDOM_USED[name]}")[name] });` : statement;

/** Only oclif's parser is bundled. Its help, spinners and error printing load from the package on first use. */
export const lazyOclif = {
  name: "lazy-oclif",
  resolveId: { filter: { id: /^@oclif\/core\/(config|errors|handle|help|logger|ux)$/ }, handler: () => false },
  load: {
    filter: { id: /@oclif.core.lib.(flags|parser.\w+|errors.index|errors.errors.cli)\.js$/ },
    handler: (path) =>
      readFileSync(path, "utf8")
        .replace(/= require\("(?:node:|[./]+(?:ux\/)?)(\w+)"\);/g, onFirstUse)
        // Only the deprecated `CLIError.render` wraps lines, and we never call that.
        .replace('require("wrap-ansi")', "(text) => text"),
  },
};

const CEL_PARSER = `
import { createRegistry } from "./registry.js";
import { registerMacros } from "./macros.js";
import { createOptions } from "./options.js";
import { Parser } from "./parser.js";
export { ParseError } from "./errors.js";
const registry = createRegistry({ enableOptionalTypes: false });
registerMacros(registry);
export const parse = (expression) => ({ ast: new Parser(createOptions().limits, registry).parse(expression) });`;

/** We compile CEL ourselves, so the library's interpreter, which sets itself up as it loads, is left out. */
export const celParserAlone = {
  name: "cel-parser-alone",
  load: { filter: { id: /cel-js.lib.index\.js$/ }, handler: () => CEL_PARSER },
};

/** To import one of Node's own modules is to read each of its exports, and so to load all that it would load on demand. */
export const lazyBuiltins = {
  name: "lazy-builtins",
  renderChunk: (code) =>
    code.replace(
      /^import \{([^}]*)\} from ("node:[\w/]+");$/gm,
      (_, names, id) => `const {${names.replaceAll(" as ", ": ")}} = process.getBuiltinModule(${id});`,
    ),
};

/** Code that is needed together. Each file brings what it imports, unless a chunk above has that. */
const CHUNKS = {
  cli: ["cli/launch", "cli/report", "cli/gate-flags", "commands/check", "commands/generate"],
  project: [
    "io/address",
    "runtime/fraction",
    "runtime/currencies",
    "model/[\\w-]+",
    "history/events",
    "history/verified",
    "history/unchanged",
    "history/consumers",
    "history/registry-ids",
    "semantics/meaning",
  ],
  gate: ["check/check"],
  emit: [
    "emit/module",
    "emit/json-scan",
    "emit/record",
    "emit/cel-types",
    "codegen/decoding",
    "runtime/errors",
    "runtime/cel",
    "runtime/cel-time",
  ],
  runtime: ["codegen/runtime"],
  rows: ["rows/index", "rows/files/source", "rows/files/json-lines"],
  replay: ["replay/fixtures", "replay/judge"],
  codegen: ["codegen/index"],
  protobuf: ["formats/protobuf/index"],
  "protobuf-rules": ["formats/protobuf/read/read"],
};

/** Left alone, a bundler makes a hundred chunks of this, and Node spends half a millisecond on each. */
export const fewChunks = {
  groups: Object.entries(CHUNKS).map(([name, files], index) => ({
    name,
    test: new RegExp(`src.(${files.join("|").replaceAll("/", ".")})\\.ts$`),
    priority: -index,
  })),
};

/**
 * In Node 20, `{ ...a, b }` gives each result a hidden class of its own, which makes it and every later read of it
 * seven times as slow. A literal that does not start with the spread has no such cost.
 */
export const steadySpreads = {
  name: "steady-spreads",
  transform: {
    filter: { id: /\.ts$/, code: /\{\s*\.\.\./ },
    handler(code) {
      const cuts = [];
      new Visitor({
        ObjectExpression({ properties: [first, second] }) {
          if (second && first.type === "SpreadElement") cuts.push(first.start);
        },
      }).visit(this.parse(code, { lang: "ts" }));
      const pieces = [0, ...cuts.sort((a, b) => a - b)].map((start, index) => code.slice(start, cuts[index]));
      return pieces.join("__proto__: Object.prototype, ");
    },
  },
};
