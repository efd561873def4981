import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { parseKafkaUrl } from "../../src/io/kafka.js";
import { planParts, readPart } from "../../src/rows/index.js";
import { committedRecords, TopicLog } from "../../src/rows/kafka/log.js";
import { project } from "../support/cli.js";
import { describeKafka, startKafka, useKafka } from "../support/kafka.js";
import { collect, read, readFile } from "./support.js";

describeKafka("Kafka", () => {
  const kafka = useKafka();

  test("a reply without a batch is told from one with the least of batches", async () => {
    const topic = "t".repeat(200);
    await kafka.produce(topic, [{ partition: 0, value: null }]);
    const log = await TopicLog.open(parseKafkaUrl(kafka.url(topic)), topic);
    onTestFinished(() => log.close());
    expect(await log.fetch(0, 0)).toMatchObject({ hasBatch: true });
    // The record takes 7 bytes.
    expect(log.lastFetch.size - topic.length - 7).toBeGreaterThanOrEqual(100);
    expect(await log.fetch(0, 1)).toMatchObject({ hasBatch: false });
  }, 20_000);

  test("a topic and its kcat dump give the same rows", async () => {
    const headers = (id) => ({ id, eventType: "OrderPaid", aggregateVersion: "3" });
    await kafka.produce("orders", [
      { partition: 0, key: "o-7", headers: headers("e1"), value: JSON.stringify('{"name":"é"}') },
      { partition: 0, key: "o-7", headers: headers("e2"), value: Buffer.from("00000000070008ff01", "hex") },
      { partition: 0, key: "o-7", value: null },
    ]);
    const common = { eventType: "OrderPaid", aggregateId: "o-7", aggregateVersion: 3 };
    const rows = [
      { ...common, eventId: "e1", payload: { name: "é" }, kafka: { topic: "orders", partition: 0, offset: "0" } },
      { ...common, eventId: "e2", payload: "00000000070008ff01", schemaId: 7 },
      { payload: undefined },
    ];
    expect(await read(kafka.url("orders"))).toMatchObject({ rows, unreadable: [] });
    expect(await readFile("dump", kafka.kcat(["-C", "-t", "orders", "-J", "-e", "-q"]))).toMatchObject({
      rows,
      unreadable: [],
    });
  });

  test.each(["gzip", "snappy", "lz4", "zstd"])("reads batches compressed with %s", async (codec) => {
    const values = Array.from({ length: 3000 }, (_, n) => ({ n, text: "compressible ".repeat(9) }));
    kafka.kcat(
      ["-P", "-t", codec, "-p", "1", "-X", `compression.codec=${codec}`],
      values.map((value) => JSON.stringify(value)).join("\n"),
    );
    expect((await read(kafka.url(codec), { event: "A" })).rows.map((row) => row.payload)).toEqual(values);
  });

  test("stops at the end offsets that it found at the start", async () => {
    await kafka.produce("growing", [{ partition: 0, value: "{}" }]);
    const [part, ...others] = await planParts(kafka.url("growing"));
    await kafka.produce("growing", [{ partition: 0, value: "{}" }]);
    expect([(await collect(readPart(part))).rows.length, others]).toEqual([1, []]);
    expect((await planParts(kafka.url("growing")))[0].id).toBe(part.id);
  });

  test("reads over TLS, and refuses a certificate that it does not trust", async () => {
    const folder = project();
    const request =
      "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out ca.pem -subj /CN=test";
    execFileSync("openssl", [...request.split(" "), "-addext", "subjectAltName=IP:127.0.0.1"], {
      cwd: folder.root,
      stdio: "ignore",
    });
    const advertised = (port) => `127.0.0.1\0\0${String.fromCharCode(port >> 8, port & 255)}`;
    const port = Number(kafka.broker.split(":")[1]);
    // The mock speaks no TLS, so a proxy stands before it and puts its own port into the metadata.
    const proxy = createServer({ key: folder.read("key.pem"), cert: folder.read("ca.pem") }, (client) => {
      const broker = connect(port, "127.0.0.1").setEncoding("latin1");
      broker.on("data", (text) =>
        client.write(
          text.replaceAll(advertised(port), () => advertised(proxy.address().port)),
          "latin1",
        ),
      );
      client.on("error", () => broker.destroy()).pipe(broker.on("error", () => client.destroy()));
    }).listen(0, "127.0.0.1");
    await once(proxy, "listening");
    onTestFinished(() => void proxy.close());
    await kafka.produce("secure", [{ value: '{"n":1}' }]);
    const url = `kafkas://127.0.0.1:${proxy.address().port}/secure`;
    expect((await read(`${url}?ca=${join(folder.root, "ca.pem")}`)).rows).toMatchObject([{ payload: { n: 1 } }]);
    await expect(read(url)).rejects.toThrow("self-signed certificate");
  });

  test("a cluster that goes away is an error", async () => {
    const doomed = await startKafka();
    for (let batch = 0; batch < 3; batch++) await doomed.produce("t", [{ partition: 0, value: "x".repeat(900_000) }]);
    const batches = readPart((await planParts(doomed.url("t")))[0]);
    await batches.next();
    await doomed.stop();
    await expect(collect(batches)).rejects.toMatchObject({ name: "InputError" });
  });
});

// The mock cluster neither compacts nor writes transaction markers, so these are a broker's answers, written out.
test("skips aborted records and markers, and ends though compaction took the last offsets", async () => {
  const record = (offset, producerId, marker) => ({
    offset: String(offset),
    key: Buffer.from([0, 0, 0, marker ?? 0]),
    isControlRecord: marker !== undefined,
    batchContext: { firstOffset: String(offset), lastOffsetDelta: 0, producerId, inTransaction: true },
  });
  const log = [
    record(0, "a"),
    record(1, "b"),
    record(2, "a"),
    record(3, "a", 0),
    record(4, "b", 1),
    record(7, "a"),
    record(8, "a", 1),
  ];
  let throttled = false;
  const fetch = async (offset) => {
    throttled = !throttled;
    if (throttled) return undefined;
    const abortedTransactions = offset <= 3 ? [{ producerId: "a", firstOffset: "0" }] : [];
    return {
      hasBatch: true,
      abortedTransactions,
      messages: log.filter((each) => each.offset >= offset).slice(0, 2),
    };
  };
  const offsets = [];
  for await (const records of committedRecords(fetch, 0, 11)) offsets.push(...records.map(({ offset }) => offset));
  expect(offsets).toEqual(["1", "7"]);
});

test("an offset is not passed over because a broker had nothing ready", async () => {
  const log = ["0", "1", "2"].map((offset) => ({ offset }));
  let fetches = 0;
  const fetch = async (offset) =>
    ++fetches % 2 === 1 ? { hasBatch: false, messages: [] } : { hasBatch: true, messages: [log[offset]] };
  const found = [];
  for await (const records of committedRecords(fetch, 0, 3)) found.push(...records);
  expect(found).toEqual(log);
});

test("a URL gives brokers, TLS and SASL", () => {
  expect(parseKafkaUrl("kafkas://me:p%40ss@a:1,b/t?sasl=SCRAM-SHA-512", {})).toEqual({
    topic: "t",
    config: {
      brokers: ["a:1", "b:9092"],
      ssl: true,
      sasl: { mechanism: "scram-sha-512", username: "me", password: "p@ss" },
    },
  });
  expect(parseKafkaUrl("kafka://a:1/t?tls", { KAFKA_USERNAME: "u", KAFKA_PASSWORD: "p" }).config.sasl.mechanism).toBe(
    "plain",
  );
  expect(() => parseKafkaUrl("kafka://me:secret@a:1/t", {})).toThrow(
    "kafka://a:1/t: the password would be sent in the clear",
  );
  expect(() => parseKafkaUrl("kafka://me:se@cret@a:1/t", {})).toThrow(/^kafka:\/\/a:1\/t: the address is not valid/);
});
