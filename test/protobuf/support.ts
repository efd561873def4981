import { memoryFiles } from "../../src/formats/memory-files.js";
import { format } from "../../src/formats/protobuf/index.js";

/** The definitions in `roots`, which are all the `.proto` files unless given. */
export function load(texts, roots = Object.keys(texts).filter((path) => path.endsWith(".proto")), folders = [""]) {
  return format.load({ ...memoryFiles(texts), folders }, roots);
}
