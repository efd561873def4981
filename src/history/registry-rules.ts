import type { Rule } from "../model/finding.js";

export const registryRules = {
  published: {
    id: "history/published",
    severity: "note",
    summary: "What `publish` sent to the registry, or left out.",
    reason: "Generated producers frame their messages with the ids that it records.",
    example: "outbox-schema publish --registry https://registry.example.com",
    fix: "Commit the recorded ids, and run `outbox-schema generate`.",
  },
  pulled: {
    id: "history/pulled",
    severity: "note",
    summary: "What `pull` or `init --from` took from the registry, or left out.",
    reason: "A consumer's codecs are generated from these files.",
    example: "outbox-schema pull --registry https://registry.example.com",
    fix: "Commit contracts/, and run `outbox-schema generate`.",
  },
  upcasterPulled: {
    id: "history/upcaster-pulled",
    severity: "warning",
    summary: "An upcaster came from the registry, or was drafted for a break that the registry holds.",
    reason: "It is code: `generate` compiles it into the consumer, and `check` runs it on the fixtures.",
    example: "+ contracts/events/PaymentSettled/v2-to-v3.ts",
    fix: "Review it as you would any code before you run `check` or `generate`.",
  },
  differs: {
    id: "history/registry-differs",
    severity: "error",
    summary: "The project and the registry have different files for one version of an event.",
    reason: "A row names its version by number, so one of the two would misread it.",
    example: "two branches each released a v3, and one of them was published",
    fix: "Merge the branch that was published, then run `outbox-schema release --against` it to renumber yours.",
  },
  unreadable: {
    id: "history/registry-unreadable",
    severity: "error",
    summary: "A version that the registry holds does not load.",
    reason: "Messages may have been written with it, and nothing can be proven about them.",
    example: "version 1 of orders-value imports a file that the registry lacks",
    fix: "If nothing was written with it, delete it from the registry or waive this finding.",
  },
  notCompared: {
    id: "history/registry-not-compared",
    severity: "note",
    summary: "No subject was found for an event, or some versions of a shared subject name no event.",
    reason: "A check against a registry proves nothing about versions that it did not find.",
    example: "the event is registered as orders-value, and the settings give it no `topic`",
    fix: "Set the event's `topic` in outbox-schema.json, or pass --topic.",
  },
  refused: {
    id: "delivery/registry-refused",
    severity: "error",
    summary: "The registry refused a version that passed the gate.",
    reason: "A registry has rules of its own, and `publish` never changes a subject's compatibility level.",
    example: "a new optional property in an open JSON object, under Confluent's BACKWARD",
    fix: "Have the registry's administrator change the subject's level, or release the change with --breaking, which starts a new subject.",
  },
  clientCannotLoad: {
    id: "delivery/client-cannot-load",
    severity: "note",
    summary:
      "@kafkajs/confluent-schema-registry, with its default options, cannot load a schema that was just registered.",
    reason: "A consumer that uses it would fail on each message with the new id. Generated readers are not affected.",
    example: 'strict mode: unknown keyword: "x-outbox"',
    fix: "Before the producer is deployed, have such consumers pass `{ JSON: { strict: false } }` as the client's options, or use generated codecs.",
  },
} satisfies Record<string, Rule>;
