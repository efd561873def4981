import fc from "fast-check";
import kafkajs from "kafkajs";
import referenceRequest from "kafkajs/src/protocol/requests/produce/v3/request.js";
import { expect, onTestFinished, test, vi } from "vitest";
import { partitionFor } from "../../src/delivery/kafka/partitioner.js";
import { produceRequest } from "../../src/delivery/kafka/produce-request.js";

test("a request has the bytes that kafkajs's own encoder gives", async () => {
  vi.setSystemTime(1_800_000_000_123);
  onTestFinished(() => vi.useRealTimers());
  const text = fc.oneof(
    fc.string({ maxLength: 70, size: "max" }),
    fc.string({ unit: "binary", maxLength: 200, size: "max" }),
  );
  const message = fc.record({
    key: fc.option(text),
    value: fc.option(fc.oneof(text, fc.uint8Array({ maxLength: 300, size: "max" }).map(Buffer.from))),
    headers: fc.dictionary(fc.constantFrom("eventId", "é", "b"), text),
  });
  const partitions = fc.array(fc.array(message, { minLength: 1, maxLength: 80, size: "max" }), { maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(partitions, async (batches) => {
      const flat = (own) => ({ ...own, headers: Object.entries(own.headers).flat() });
      const ours = produceRequest("a.topic", new Map(batches.map((messages, at) => [at, messages.map(flat)])));
      const topicData = [
        {
          topic: "a.topic",
          partitions: batches.map((messages, partition) => ({ partition, messages, firstSequence: -1 })),
        },
      ];
      const reference = (await referenceRequest({ acks: -1, timeout: 20_000, producerEpoch: -1, topicData }).encode())
        .buffer;
      expect(ours.toString("hex")).toBe(reference.toString("hex"));
    }),
    { seed: 8, numRuns: 40 },
  );
});

test("a key has the partition that kafkajs's port of the Java partitioner gives", () => {
  const reference = kafkajs.Partitioners.DefaultPartitioner();
  fc.assert(
    fc.property(fc.string({ unit: "binary", maxLength: 40 }), fc.integer({ min: 1, max: 200 }), (key, length) => {
      const partitionMetadata = Array.from({ length }, () => ({ leader: 1 }));
      expect(partitionFor(key, length)).toBe(reference({ topic: "t", partitionMetadata, message: { key } }));
    }),
    { seed: 8, numRuns: 1000 },
  );
});
