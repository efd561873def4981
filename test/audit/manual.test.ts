import { expect, test } from "vitest";
import { project } from "../support/cli.js";
import { runPage } from "../support/manual.js";
import { describePostgres, usePostgres } from "../support/postgres.js";
import { env } from "./support.js";

test("docs/sources.md", async () => {
  expect(await runPage("docs/sources.md", project(), { env })).toBe(3);
});

describePostgres("the manual", () => {
  const postgres = usePostgres();

  test("docs/audit.md", async () => {
    const { url, query } = await postgres.database();
    await query(`CREATE TABLE outbox (event_type text, payload jsonb, created_at timestamptz, published_at timestamptz);
      INSERT INTO outbox VALUES ('OrderPaid', '{}', now(), NULL)`);
    expect(await runPage("docs/audit.md", project(), { env, replace: { "postgres://reader@db/shop": url } })).toBe(3);
  });
});
