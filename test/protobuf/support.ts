import { memoryFiles } from "../../src/formats/memory-files.js";
import { format } from "../../src/formats/protobuf/index.js";

/** The definitions in `roots`, which are all the `.proto` files unless given. */
export function load(texts, roots = Object.keys(texts).filter((path) => path.endsWith(".proto")), folders = [""]) {
  return format.load({ ...memoryFiles(texts), folders }, roots);
}

export const headers = {
  proto2: 'syntax = "proto2";',
  proto3: 'syntax = "proto3";',
  editions: 'edition = "2023";',
};

/** Compiles texts in one run, each in a package of its own, and gives the contract of each one's first message. */
export async function contractsOf(texts) {
  const files = Object.fromEntries(
    texts.map((text, index) => {
      const [, header = headers.proto3, body] = /^((?:syntax|edition) = .*?;)?(.*)$/s.exec(text);
      return [`${index}.proto`, `${header} package p${index}; ${body}`];
    }),
  );
  const definitions = await load(files);
  return Object.keys(files).map((path) => definitions.find(({ file }) => file === path).contract());
}

export function readOptions(options = {}) {
  return { objects: "declared", encoding: "both", labels: { writer: "v1", reader: "v2" }, newer: "reader", ...options };
}
