import { shownAddress } from "../../io/address.js";
import { kafkaError, parseKafkaUrl } from "../../io/kafka.js";
import { InputError } from "../../model/input-error.js";
import { EnvelopeReader } from "../../runtime/envelope.js";
import { Batch } from "../batch.js";
import type { Part, RowBatch, Source } from "../part.js";
import { committedRecords, TopicLog } from "./log.js";

const PART_OFFSETS = 100_000;

interface TopicPart extends Part {
  readonly url: string;
  readonly partition: number;
  readonly start: number;
}

export const source: Source<TopicPart> = {
  async plan(url, options): Promise<TopicPart[]> {
    const { log, topic } = await open(url);
    try {
      return (await log.extents()).flatMap(({ partition, start: low, end }) => {
        const parts: TopicPart[] = [];
        for (let start = low, block = Math.floor(low / PART_OFFSETS); start < end; start = ++block * PART_OFFSETS) {
          const size = Math.min(end, (block + 1) * PART_OFFSETS) - start;
          const id = `${topic}/${partition}@${block * PART_OFFSETS}`;
          parts.push({ id, kind: "kafka", ordinal: partition + block, size, options, url, partition, start });
        }
        return parts;
      });
    } catch (cause) {
      throw kafkaError(url, cause);
    } finally {
      await log.close();
    }
  },

  async *read({ url, partition, start, size, options }): AsyncGenerator<RowBatch> {
    const { log, topic } = await open(url);
    const envelopes = new EnvelopeReader(options);
    const shown = shownAddress(url);
    try {
      for await (const records of committedRecords((offset) => log.fetch(partition, offset), start, start + size)) {
        const batch = new Batch(options);
        for (const { offset, timestamp, key, value, headers } of records) {
          const origin = { source: shown, position: `partition ${partition}, offset ${offset}` };
          try {
            batch.add(envelopes.message({ topic, partition, offset, timestamp, key, value, headers }), origin);
          } catch (error) {
            batch.refuse(error, origin);
          }
        }
        yield batch;
      }
    } catch (cause) {
      throw kafkaError(url, cause);
    } finally {
      await log.close();
    }
  },
};

async function open(url: string): Promise<{ log: TopicLog; topic: string }> {
  const address = parseKafkaUrl(url);
  const { topic } = address;
  if (topic === undefined)
    throw new InputError("the address names no topic.", {
      file: shownAddress(url),
      fix: "Write kafka://host:port/topic.",
    });
  try {
    return { log: await TopicLog.open(address, topic), topic };
  } catch (cause) {
    throw kafkaError(url, cause);
  }
}
