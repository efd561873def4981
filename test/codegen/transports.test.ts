import { expect, onTestFinished, test } from "vitest";
import { describeKafka, useKafka } from "../support/kafka.js";
import { describePostgres, usePostgres } from "../support/postgres.js";
import { codecsFor, failure, payment, payments } from "./support.js";

const large = { ...payment, payment_id: 'é \\ " 😀', amount: 2n ** 62n + 1n, net: 2n ** 62n, fee: 1n };
const options = { aggregateVersion: 7, occurredAt: "2026-03-01T10:00:00.123Z" };

describePostgres("rows", () => {
  const postgres = usePostgres();

  test.each(Object.keys(payments))("%s rows go through jsonb, text and bytea columns", async (format) => {
    const { PaymentSettled, decodeEvent } = await codecsFor(payments[format]);
    const { query } = await postgres.database();
    for (const type of ["jsonb", "text", "bytea"]) {
      await query(`CREATE TABLE outbox_${type} (
        event_id uuid, event_type text, aggregate_id text, aggregate_version bigint, schema_version int, min_reader int,
        occurred_at timestamptz, writer_layout text, payload ${type})`);
      const store = async (value, columns = "*") => {
        const row = PaymentSettled.toRow(value, { ...options, encoding: type === "bytea" ? "binary" : "json" });
        const names = Object.keys(row).map((name) => name.replace(/[A-Z]/g, "_$&"));
        const places = names.map((_, index) => `$${index + 1}`);
        return (
          await query(
            `INSERT INTO outbox_${type} (${names}) VALUES (${places}) RETURNING ${columns}`,
            Object.values(row),
          )
        )[0];
      };
      expect(decodeEvent(await store(payment))).toMatchObject({ ...options, schemaVersion: 1, payload: payment });
      expect(decodeEvent(await store(large, type === "jsonb" ? "event_type, payload::text" : "*")).payload).toEqual(
        large,
      );
      // pg rounds a large JSON number as it parses jsonb. ProtoJSON writes it as a string.
      const rounded = type === "jsonb" && format !== "protobuf" && (await store(large));
      if (rounded) expect(failure(() => decodeEvent(rounded)).path).toMatch(/^(amount|net)$/);
    }
  });
});

describeKafka("messages", () => {
  const kafka = useKafka();

  test("each format goes through a broker, bare and framed", async () => {
    const sent = [];
    for (const files of Object.values(payments)) {
      const { PaymentSettled, decodeEvent } = await codecsFor(files);
      for (const schemaId of [null, 3])
        sent.push({ decodeEvent, message: PaymentSettled.toKafka(large, { ...options, schemaId }) });
    }
    await kafka.produce(
      "payments",
      sent.map(({ message }) => message),
    );
    const consumer = kafka.client.consumer({ groupId: "test" });
    onTestFinished(() => consumer.disconnect());
    await consumer.subscribe({ topic: "payments", fromBeginning: true });
    const delivered = [];
    await consumer.run({ eachMessage: async (record) => void delivered.push(record) });
    await expect.poll(() => delivered.length, { timeout: 60_000 }).toBe(sent.length);
    for (const [index, { decodeEvent }] of sent.entries())
      expect(decodeEvent(delivered[index])).toMatchObject({
        ...options,
        aggregateId: large.payment_id,
        payload: large,
      });
  });
});
