import { memoryFiles } from "../../src/formats/memory-files.js";
import { loadDefinitions } from "../../src/formats/protobuf/load/definitions.js";

/** The definitions in `roots`, which are all the `.proto` files unless given. */
export function load(texts, roots = Object.keys(texts).filter((path) => path.endsWith(".proto")), folders = [""]) {
  return loadDefinitions({ ...memoryFiles(texts), folders }, roots);
}
