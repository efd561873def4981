import type { Commands } from "../cli/launch.js";

const names =
  "init check diff release waive retire explain capture replay merge audit generate publish pull can-i-deploy deployed serve catalog token import relay sql debezium cleanup";

/** Every command, in the order that `--help` lists them. */
export const commands: Commands = Object.fromEntries(
  names.split(" ").map((name) => [name, () => import(`./${name}.ts`)]),
);
