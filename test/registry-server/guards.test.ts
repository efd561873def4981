import { readdirSync, readFileSync, statSync } from "node:fs";
import { request } from "node:http";
import { describe, expect, test, vi } from "vitest";
import { project, runCli } from "../support/cli.js";
import { startRegistry } from "../support/registry.js";
import { apiOf, cents, euros, json, payments, proto, useRegistry } from "./support.js";

/** `fetch` sets Host itself. */
const statusOf = (registry, method, path, headers, body) =>
  new Promise((done, fail) =>
    request(registry.url + path, { method, headers }, (response) => done(response.resume().statusCode))
      .on("error", fail)
      .end(body),
  );

const takingAnAdministrator = [
  ["POST", "/subjects/s/versions?override=why", euros()],
  ["POST", "/subjects/s/versions?force=true", payments.JSON("money.minor")],
  ["PUT", "/config", { compatibility: "NONE" }],
  ["PUT", "/config/s?override=why", { compatibility: "NONE" }],
  ["PUT", "/mode/other", { mode: "IMPORT" }],
  ["DELETE", "/subjects/gone?permanent=true"],
  ["GET", "/outbox/v1/audit"],
];

async function prepare(api) {
  await api.register("s", cents());
  await api.register("gone", cents());
  await api.ok("DELETE", "/subjects/gone");
}

describe("on loopback with no tokens", () => {
  const registry = useRegistry();
  const api = apiOf(registry);

  test("nobody is an administrator", async () => {
    await prepare(api);
    for (const call of takingAnAdministrator) expect(await api.code(...call), call.join(" ")).toBe(40301);
    expect(await api.refused("s", euros())).toEqual(["semantics/unit-changed"]);
  });

  test("a web page can neither write nor, under a name of its own, read", async () => {
    const { id } = await api.register("page", cents());
    const post = (headers) =>
      statusOf(registry, "POST", "/subjects/page/versions", headers, JSON.stringify(cents("x")));
    const type = { "content-type": "application/json" };
    for (const headers of [{ origin: "https://shop.example" }, { origin: "null" }, { "sec-fetch-site": "same-site" }])
      expect(await post({ ...type, ...headers })).toBe(403);
    for (const simple of ["text/plain", "text/plain; a=application/json", "application/x-www-form-urlencoded"])
      expect(await post({ "content-type": simple })).toBe(415);
    expect(await post({})).toBe(415);
    const preflight = await api.call("OPTIONS", "/subjects/page/versions");
    expect(preflight.headers.has("access-control-allow-origin")).toBe(false);
    for (const [host, status] of [
      ["localhost:1", 200],
      ["[::1]", 200],
      ["shop.example", 403],
      ["127.0.0.1.shop.example", 403],
    ])
      expect(await statusOf(registry, "GET", `/schemas/ids/${id}`, { host }), host).toBe(status);
    expect(await api.get("/subjects/page/versions")).toEqual([1]);
    expect(await post(type)).toBe(200);
  });

  test("size and nesting have limits", async () => {
    const path = "/subjects/big/versions";
    const headers = { "content-type": "application/json", "content-length": 5 * 2 ** 20, connection: "close" };
    expect(await statusOf(registry, "POST", path, headers, "{")).toBe(413);
    expect((await api.call("POST", path, "x".repeat(40 * 2 ** 20))).body.message).toContain("limit of 4 MiB");
    const deep = `${"[".repeat(50_000)}${"]".repeat(50_000)}`;
    expect(await api.code("POST", path, `{"schema":"\\"int\\"","metadata":{"a":${deep}}}`)).toBe(400);
    for (const schemaType of ["AVRO", "JSON"])
      expect(await api.code("POST", path, { schemaType, schema: deep })).toBe(42201);
    expect(await api.code("POST", path, proto(`${"message M { ".repeat(500)}${"}".repeat(500)}`))).toBe(42201);
  });

  test("health and metrics", async () => {
    for (const path of ["/health", "/health/live"]) expect(await api.get(path)).toEqual({ status: "ok" });
    const schema = json({ größe: { type: "string", description: "€ 😀" } });
    const { id } = await api.register("counted", schema);
    await api.register("refused", cents());
    await api.refused("refused", euros());
    for (let round = 0; round < 20; round++)
      expect(await api.get(`/schemas/ids/${id}?subject=counted`)).toMatchObject(schema);
    const metrics = await api.get("/metrics");
    expect(metrics).toMatch(/^outbox_registry_lookups_total [1-9]/m);
    expect(metrics).toMatch(/^outbox_registry_refusals_total\{rule="semantics\/unit-changed"\} [1-9]/m);
    expect(metrics).not.toContain('counted"');
  });
});

test("tokens have roles, take effect at once, and are stored and logged nowhere", async () => {
  const registry = await startRegistry({ flags: ["--allow-override", "--log-level", "debug"] });
  await prepare(apiOf(registry));
  const lookup = ["GET", "/schemas/ids/1"];
  await apiOf(registry).ok(...lookup);
  const tokens = await Promise.all(["read", "write", "admin"].map((role) => registry.token(role, role)));
  const [reader, writer, admin] = tokens.map((token) => apiOf(registry, { token }));
  await reader.ok(...lookup);
  for (const stranger of [apiOf(registry), apiOf(registry, { token: "obs_wrong" })])
    for (const call of [lookup, ["GET", "/metrics"], ["GET", "/catalog/"]])
      expect(await stranger.code(...call)).toBe(40101);
  await apiOf(registry).get("/health");
  await reader.ok("POST", "/subjects/s", cents());
  await reader.ok("POST", "/compatibility/subjects/s/versions", cents("note"));
  const event = ["PUT", "/outbox/v1/events/E", { files: {}, registrations: [], consumersComplete: true }];
  for (const call of [["POST", "/subjects/s/versions", cents("note")], ["DELETE", "/subjects/s"], event])
    expect(await reader.code(...call)).toBe(40301);
  await writer.register("s", cents("note"));
  for (const call of takingAnAdministrator) expect(await writer.code(...call), call.join(" ")).toBe(40301);
  for (const call of takingAnAdministrator) await admin.ok(...call);
  expect(await writer.code("POST", "/subjects/other/versions", { ...cents("x"), id: 900 })).toBe(40301);
  const audited = (await admin.get("/outbox/v1/audit")).filter(({ actor }) => actor === "admin");
  expect(audited.map(({ action }) => action)).toEqual([
    "override",
    "override",
    "set-level",
    "set-level",
    "set-mode",
    "delete-permanently",
  ]);

  const token = (...args) => runCli(["token", ...args, "--db", registry.db]);
  await Promise.all(["read", "write", "admin"].map((name) => token("revoke", name)));
  for (const api of [reader, apiOf(registry)]) expect(await api.code(...lookup)).toBe(40101);
  expect((await token("list")).stdout).toMatch(/^read +read +created \S+ +revoked /m);
  expect(await token("create", "read")).toMatchObject({ exit: 2, stderr: expect.stringContaining("is taken") });
  expect(await token("revoke", "raed")).toMatchObject({ exit: 2, stderr: expect.stringContaining('"read"') });
  expect(await registry.kill("SIGTERM")).toBe(0);
  const lines = registry
    .log()
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(expect.objectContaining({ method: "POST", status: 403, actor: "write" }));
  for (const secret of tokens) expect(registry.log() + readFileSync(registry.db, "latin1")).not.toContain(secret);
  if (process.platform !== "win32") expect(statSync(registry.db).mode & 0o077).toBe(0);
});

test("another address than loopback is refused without a token", async () => {
  const { exit, stderr } = await project().run("serve", "--host", "0.0.0.0", "--port", "0");
  expect(exit).toBe(2);
  expect(stderr).toContain("token create");
});

test("listing the tokens of a database that is not there makes none", async () => {
  const folder = project();
  expect(await folder.run("token", "list", "--db", "mistyped.db")).toMatchObject({ exit: 2 });
  expect(readdirSync(folder.root)).toEqual([]);
});

test("a port that is taken is a clear error", async () => {
  const { port } = await startRegistry();
  const { exit, stderr } = await project().run("serve", "--port", String(port));
  expect(exit).toBe(2);
  expect(stderr).toMatch(/^error: cannot listen on 127.0.0.1, port \d+/);
});

describe("a slow check", () => {
  const huge = proto(
    Array.from({ length: 60_000 }, (_, index) => `message M${index} { int32 a = 1; int32 b = 2; }`).join("\n"),
  );
  const pending = (api) =>
    vi.waitFor(async () => expect(await api.get("/metrics")).toContain("checks_pending 1"), 20_000);
  const children = (pid) =>
    readdirSync(`/proc/${pid}/task`).flatMap(
      (task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8").match(/\d+/g) ?? [],
    );

  test("stalls nothing else, and ends at its limit with its compiler", async () => {
    const { root } = project();
    const registry = await startRegistry({ flags: ["--check-seconds", "2"], env: { TMPDIR: root } });
    const api = apiOf(registry);
    const answered = vi.fn();
    const slow = api.call("POST", "/subjects/slow/versions", huge).finally(answered);
    await pending(api);
    expect(await api.get("/subjects")).toEqual([]);
    expect(answered).not.toHaveBeenCalled();
    expect((await slow).body).toMatchObject({ error_code: 42201, message: expect.stringContaining("limit of 2 s") });
    if (process.platform === "linux") await vi.waitFor(() => expect(children(registry.pid)).toEqual([]));
    expect(readdirSync(root)).toEqual([]);
    await api.register("quick", json({}));
  });

  test("is answered before a shutdown completes", async () => {
    const registry = await startRegistry({ flags: ["--check-seconds", "1"] });
    const api = apiOf(registry);
    const slow = api.code("POST", "/subjects/slow/versions", huge);
    await pending(api);
    expect(await registry.kill("SIGTERM")).toBe(0);
    expect(await slow).toBe(42201);
  });
});
