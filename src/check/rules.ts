import type { Rule } from "../model/finding.js";

export const consumerRules = {
  consumerInvalid: {
    id: "delivery/consumer-invalid",
    severity: "error",
    summary: "A consumer's file names an event, version or field that does not exist, or an event that is retired.",
    reason: "A misspelt field is not protected, and its removal would pass.",
    example: '"PaymentSettled": { "version": 2, "fields": ["ammount"] }',
    fix: "Correct the consumer's file.",
  },
  unknownFieldRejected: {
    id: "delivery/unknown-field-rejected",
    severity: "error",
    summary: "A new field would reach a consumer that rejects JSON properties it does not know.",
    reason: "Jackson and Go's protojson fail on the whole event by default, so even an optional field breaks them.",
    example: '  consumers/ledger.json: "rejectsUnknownFields": true\n+ optional string memo = 40;',
    fix: "Have the consumer ignore unknown fields (FAIL_ON_UNKNOWN_PROPERTIES, DiscardUnknown), and say so in its file. If it must stay strict, `release --breaking EVENT` holds the field until it has upgraded.",
  },
  consumerBehind: {
    id: "delivery/consumer-behind",
    severity: "error",
    summary: "A consumer is on a version that cannot read what the producer writes.",
    reason:
      "It would refuse every new event or, without a generated reader, misread it. After a break, `check` warns and deploys are held.",
    example: 'ledger: v3 has "minReader": 3\nconsumers/ledger.json: "version": 2',
    fix: "Upgrade and deploy the consumer first, then raise `version` in its file.",
  },
  consumersUnknown: {
    id: "delivery/consumers-incomplete",
    severity: "error",
    summary: "A breaking version is to go out while its event may have consumers that nobody declared.",
    reason: "Only generated readers refuse a version that they cannot read; any other would misread it.",
    example: "outbox-schema can-i-deploy --producer --env production",
    fix: "Give every consumer a file in contracts/consumers, then set the event's `consumersComplete`.",
  },
  cannotReadRetained: {
    id: "delivery/cannot-read-retained",
    severity: "error",
    summary: "A consumer is to be deployed on a version that cannot read events already written there.",
    reason: "Rolling a producer back does not unwrite its events: they stay in the outbox and on the topic.",
    example: "production has had v3 (minReader 3); the consumer is rolled back to v2",
    fix: "Fix forward, on a version that reads them.",
  },
  environmentUnknown: {
    id: "delivery/environment-unknown",
    severity: "error",
    summary: "No deploy is recorded in the environment. Unless its name resembles one that has some, this is a note.",
    reason: "Under a misspelt name the gate sees nothing of what really runs, so it can only assume the worst.",
    example: "outbox-schema can-i-deploy --producer --env prodution",
    fix: "Correct `--env`, or pass --registry if a server keeps the deploys. If the environment is new, record its first deploy with `outbox-schema deployed`.",
  },
  deployOrder: {
    id: "delivery/deploy-order",
    severity: "note",
    summary: "The order of deploys that is safe.",
    reason:
      "Across a break, consumers go first, since a new reader reads old rows and an old one cannot read new rows.",
    example: "outbox-schema can-i-deploy --producer --env production",
    fix: "Record each deploy with `outbox-schema deployed`.",
  },
} satisfies Record<string, Rule>;
