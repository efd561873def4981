import { expect, test } from "vitest";
import { project } from "../support/cli.js";
import { runPage } from "../support/manual.js";
import { startRegistry } from "../support/registry.js";
import { apiOf, cents } from "./support.js";

test("docs/registry.md", async () => {
  const folder = project();
  const [registry, old] = await Promise.all([
    startRegistry({ db: `${folder.root}/outbox-registry.db` }),
    startRegistry({ flags: ["--allow-override"] }),
  ]);
  await apiOf(old).ok("PUT", "/mode", { mode: "IMPORT" });
  await apiOf(old).register("paid", { ...cents(), id: 100 });
  const replace = { "http://127.0.0.1:8081": registry.url, "https://old-registry.example.com": old.url };
  expect(await runPage("docs/registry.md", folder, { replace })).toBe(8);
});
