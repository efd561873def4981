import type { Commands } from "../cli/launch.js";

/** Every command, in the order that `--help` lists them. */
export const commands: Commands = {
  init: () => import("./init.js"),
  check: () => import("./check.js"),
  diff: () => import("./diff.js"),
  release: () => import("./release.js"),
  waive: () => import("./waive.js"),
  retire: () => import("./retire.js"),
  explain: () => import("./explain.js"),
  capture: () => import("./capture.js"),
  replay: () => import("./replay.js"),
  merge: () => import("./merge.js"),
  audit: () => import("./audit.js"),
  generate: () => import("./generate.js"),
  publish: () => import("./publish.js"),
  pull: () => import("./pull.js"),
  "can-i-deploy": () => import("./can-i-deploy.js"),
  deployed: () => import("./deployed.js"),
  serve: () => import("./serve.js"),
  catalog: () => import("./catalog.js"),
  token: () => import("./token.js"),
  import: () => import("./import.js"),
  relay: () => import("./relay.js"),
  sql: () => import("./sql.js"),
  debezium: () => import("./debezium.js"),
  cleanup: () => import("./cleanup.js"),
};
