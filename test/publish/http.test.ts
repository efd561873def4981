import { expect, test } from "vitest";
import { RegistryClient } from "../../src/registry/client/confluent.js";
import { connect } from "../../src/registry/client/connect.js";
import { runCli } from "../support/cli.js";
import { foreignRegistry, listen } from "./foreign-registry.js";

const basic = (pair) => `Basic ${Buffer.from(pair).toString("base64")}`;
const withUser = (url, pair) => url.replace("//", `//${pair}@`);
const failureOf = (work) =>
  work.then(
    () => expect.unreachable(),
    (error) => `${error.message} ${error.fix}`,
  );

test("credentials come from the URL, or else from the environment", async () => {
  const { url } = await foreignRegistry({ authorization: basic("key:p@ss/word") });
  const env = { OUTBOX_REGISTRY_USER: "key", OUTBOX_REGISTRY_PASSWORD: "p@ss/word\n" };
  expect(await new RegistryClient(url, { env }).subjects()).toEqual([]);
  const client = new RegistryClient(`${withUser(url, "key:p%40ss%2Fword")}/`, {
    env: { OUTBOX_REGISTRY_TOKEN: "other" },
  });
  expect([client.url, await client.subjects()]).toEqual([url, []]);
  const bearer = await foreignRegistry({ authorization: "Bearer abc" });
  expect(await new RegistryClient(bearer.url, { env: { OUTBOX_REGISTRY_TOKEN: "abc" } }).subjects()).toEqual([]);
  expect(() => new RegistryClient(url, { env: { ...env, OUTBOX_REGISTRY_TOKEN: "abc" } })).toThrow("so is");
});

test("https to a server that speaks plain HTTP is named as the mistake", async () => {
  const url = (await foreignRegistry()).url.replace("http:", "https:");
  expect(await failureOf(new RegistryClient(url, { env: {} }).subjects())).toBe(
    `${url} does not answer in TLS. If it speaks plain HTTP, write http://.`,
  );
});

test("a token can name Confluent Cloud's cluster and identity pool", async () => {
  const url = await listen(({ headers }, response) =>
    response.end(JSON.stringify([headers["target-sr-cluster"], headers["confluent-identity-pool-id"]])),
  );
  const env = {
    OUTBOX_REGISTRY_TOKEN: "abc",
    OUTBOX_REGISTRY_CLUSTER: "lsrc-1",
    OUTBOX_REGISTRY_IDENTITY_POOL: "pool-2",
  };
  expect(await new RegistryClient(url, { env }).subjects()).toEqual(["lsrc-1", "pool-2"]);
});

test("no message holds a password, even one that the server echoes", async () => {
  const { url } = await foreignRegistry({ authorization: "Bearer right" });
  for (const [address, env] of [
    [withUser(url, "me:hunter2"), {}],
    [url, { OUTBOX_REGISTRY_TOKEN: "hunter2" }],
    [url, { OUTBOX_REGISTRY_TOKEN: "hunter2\nmore" }],
    [withUser(url, "me:hunter2#more"), {}],
    [`${url}/hunter2@registry`, {}],
    [`${url}?token=hunter2`, {}],
  ]) {
    const message = await failureOf(connect(address, { env, retries: 0 }));
    expect(message).not.toContain("hunter2");
    expect(message).not.toContain(basic("me:hunter2").slice(6));
  }
  const { exit, stderr } = await runCli(["check", "--against", withUser(url, "me:hunter2")]);
  expect([exit, stderr]).toEqual([
    2,
    expect.stringMatching(/^error: GET http:\/\/127[^@]* gave 401.*OUTBOX_REGISTRY_TOKEN/s),
  ]);
  expect(stderr).not.toContain("hunter2");
});

test("a list of subjects that was cut short is read to its end", async () => {
  const names = Array.from({ length: 2000 }, (_, index) => `s${index}`);
  for (const pageAt of [(offset) => names.slice(offset, offset + 1000), () => names]) {
    const url = await listen((request, response) =>
      response.end(JSON.stringify(pageAt(Number(request.url.split("=")[1] ?? 0)))),
    );
    expect(await new RegistryClient(url, { env: {} }).subjects()).toEqual(names);
  }
});

test("a redirect is not followed", async () => {
  const elsewhere = await foreignRegistry();
  const url = await listen((_, response) => response.writeHead(307, { location: `${elsewhere.url}/subjects` }).end());
  expect(await failureOf(connect(withUser(url, "me:hunter2")))).toContain(`redirected to ${elsewhere.url}/subjects`);
  expect(elsewhere.requests).toEqual([]);
});

test.each([
  ["429", (response) => response.writeHead(429).end()],
  ["503", (response) => response.writeHead(503).end("<html>Down</html>")],
  ["a dropped connection", (response) => response.destroy()],
  [
    "half an answer",
    (response) => response.writeHead(200, { "content-length": 99 }).write("[", () => response.destroy()),
  ],
  ["silence", () => {}],
])("%s is retried, and not for ever", async (_, fail) => {
  const registry = await foreignRegistry();
  let failures = 1;
  registry.intercept = (_line, response) => failures-- > 0 && [fail(response)];
  const client = new RegistryClient(registry.url, { env: {}, retries: 1, timeoutMs: 1000 });
  expect(await client.subjects()).toEqual([]);
  failures = 9;
  expect(await failureOf(client.subjects())).toContain(`GET ${registry.url}/subjects`);
  expect(failures).toBe(7);
});

test("Retry-After is waited for, and a refusal is not retried", async () => {
  const registry = await foreignRegistry();
  const times = [];
  registry.intercept = (_line, response) =>
    response.writeHead(times.push(Date.now()) === 1 ? 429 : 403, { "retry-after": "1" }).end();
  expect(await failureOf(connect(registry.url, { env: {} }))).toContain("403");
  expect(times).toHaveLength(2);
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(1000);
});

test("what is not a registry, or may be our server, stops the run", async () => {
  const page = await listen((_, response) => response.end("<html>Sign in</html>"));
  expect(await failureOf(connect(page, { env: {} }))).toContain("not a schema registry's");
  const registry = await foreignRegistry();
  expect((await connect(registry.url, { env: {} })).outbox).toBeUndefined();
  registry.intercept = (line, response) => line === "GET /outbox/v1" && response.writeHead(502).end();
  expect(await failureOf(connect(registry.url, { env: {}, retries: 0 }))).toContain("502");
});

test("a server without lookups, or behind a proxy that refuses them, is asked name by name", async () => {
  const registry = await foreignRegistry();
  registry.add("s", { schema: '"int"' });
  registry.intercept = (line, response) =>
    line === "GET /outbox/v1" && response.end(JSON.stringify({ product: "outbox-schema", apiVersion: 1 }));
  const { outbox, reader } = await connect(registry.url, { env: {} });
  expect([await outbox.event("E"), await reader.entries("s")]).toMatchObject([undefined, [{ id: 1 }]]);
  expect(registry.requests).toContain("GET /outbox/v1/events/E");
});
