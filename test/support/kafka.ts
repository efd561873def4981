// describeKafka("…", () => {
//   const kafka = useKafka();                   librdkafka's mock cluster, which speaks the real protocol
//   test("…", async () => {
//     await kafka.produce("orders", [{ key, value, headers, partition }]);   a new topic has 4 partitions
//     kafka.url("orders");                      also: kafka.broker, kafka.client (kafkajs), kafka.kcat(args, input)
//
// The mock keeps only the last 5 MB of each partition.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import kafkajs from "kafkajs";
import { afterAll, beforeAll } from "vitest";
import { describeWith, folderOf, freePort } from "./programs.js";

export const describeKafka = describeWith("kcat", folderOf("kcat") !== undefined);

export async function startKafka() {
  // kcat wants a broker's address, which the mock cluster replaces. It runs while its standard input is open.
  const flags = ["-b", `127.0.0.1:${await freePort()}`, "-X", "test.mock.num.brokers=1", "-P", "-t", "keep"];
  const server = spawn("kcat", flags, { stdio: ["pipe", "ignore", "pipe"] });
  const exited = once(server, "exit");
  const broker = await new Promise((ready, fail) => {
    let log = "";
    server.stderr.on("data", (text) => {
      log = (log + text).slice(-4000);
      const address = /replaced with (127\.0\.0\.1:\d+)\s/.exec(log)?.[1];
      if (address) ready(address);
    });
    exited.then(() => fail(new Error(`kcat did not start: ${log}`)));
  });
  const client = new kafkajs.Kafka({ brokers: [broker], logLevel: kafkajs.logLevel.NOTHING });
  return {
    broker,
    client,
    url: (topic) => `kafka://${broker}/${topic}`,
    kcat: (args, input) => execFileSync("kcat", ["-b", broker, ...args], { input, maxBuffer: 2 ** 28 }),
    async produce(topic, messages) {
      const producer = client.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
      await producer.connect();
      try {
        await producer.send({ topic, messages });
      } finally {
        await producer.disconnect();
      }
    },
    /** The broker answers nothing until `wait` is over. */
    async pauseWhile(wait) {
      server.kill("SIGSTOP");
      await wait().finally(() => server.kill("SIGCONT"));
    },
    async stop() {
      server.kill("SIGKILL");
      await exited;
    },
  };
}

export function useKafka() {
  const kafka = {};
  beforeAll(async () => void Object.assign(kafka, await startKafka()));
  afterAll(() => kafka.stop?.());
  return kafka;
}
