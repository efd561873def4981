import { type Finding, finding, type Rule } from "../../model/finding.js";
import { counted, grouped } from "../../model/words.js";
import type { Health, Slot } from "../../rows/postgres/health.js";
import { auditRules, lagRules } from "./rules.js";

export interface Limits {
  readonly backlogRows: number;
  readonly ageSeconds: number;
  readonly slotLagBytes: number;
  readonly retainedBytes: number;
  /** The share of `max_slot_wal_keep_size` that must be left, from 0 to 1. */
  readonly headroom: number;
}

function scaled(amount: number, units: readonly (readonly [size: number, name: string])[]): string {
  const [size, name] = units.findLast(([least], index) => index === 0 || amount >= least) ?? [1, ""];
  return `${grouped(Number((amount / size).toFixed(1)))} ${name}`;
}

const bytes = (count: number): string =>
  scaled(
    count,
    ["B", "kB", "MB", "GB", "TB"].map((name, power) => [1024 ** power, name]),
  );
const duration = (seconds: number): string =>
  scaled(seconds, [
    [1, "s"],
    [60, "min"],
    [3600, "h"],
    [86_400, "d"],
  ]);

export function healthFindings(health: Health, limits: Limits, lagOnly: boolean): Finding[] {
  const { table, backlog, slots } = health;
  const message = `${table} does not record delivery, and its database has no logical slot.`;
  const isBlind = lagOnly && backlog === undefined && !slots.some(({ logical }) => logical);
  const ofTable = isBlind
    ? [finding(auditRules.lagUnknown, { change: table, message })]
    : backlogFindings(health, limits);
  return [...ofTable, ...slots.flatMap((slot) => slotFindings(slot, limits))];
}

function backlogFindings({ table, backlog, slots }: Health, limits: Limits): Finding[] {
  const found = (rule: Rule, message: string): Finding => finding(rule, { change: table, message });
  if (backlog === undefined)
    return [found(auditRules.status, `${table} does not record delivery, so it shows no backlog.`)];
  const { rows, undated, oldestSeconds, neverMarked } = backlog;
  if (neverMarked && rows > 0 && slots.some(({ logical, active }) => logical && active))
    return [
      found(
        auditRules.status,
        `No row of ${table} is marked as published, and a connector reads the log: its slot shows the backlog.`,
      ),
    ];
  const age = oldestSeconds === undefined ? "" : `; the oldest is ${duration(oldestSeconds)} old`;
  const state = `${table} has ${counted(rows, "unpublished row")}${age}.`;
  const errors: Finding[] = [];
  if (rows > limits.backlogRows)
    errors.push({
      ...found(auditRules.backlog, `${state} The limit is ${counted(limits.backlogRows, "row")}.`),
      count: rows,
    });
  if ((oldestSeconds ?? 0) > limits.ageSeconds)
    errors.push(found(auditRules.backlogAge, `${state} The limit is ${duration(limits.ageSeconds)}.`));
  const unknown = undated === rows ? "Their age" : `The age of ${counted(undated, "row")}`;
  if (undated > 0) errors.push(found(auditRules.ageUnknown, `${state} ${unknown} is not known.`));
  return errors.length > 0 ? errors : [found(auditRules.status, state)];
}

function slotFindings(slot: Slot, limits: Limits): Finding[] {
  const { name, lagBytes = 0, retainedBytes = 0, headroomBytes, limitBytes } = slot;
  const found = (rule: Rule, message: string): Finding => finding(rule, { change: `slot ${name}`, message });
  if (slot.lost) return [found(auditRules.slotLost, `Slot ${name} has lost WAL that it needed.`)];
  const bounded = headroomBytes !== undefined && limitBytes !== undefined;
  const distance = bounded
    ? `, ${bytes(Math.max(0, headroomBytes))} from max_slot_wal_keep_size`
    : limitBytes === undefined
      ? ", with no max_slot_wal_keep_size"
      : "";
  const state = `Slot ${name} is ${bytes(lagBytes)} behind and keeps ${bytes(retainedBytes)} of WAL${distance}.`;
  const problems: Finding[] = [];
  if (lagBytes > limits.slotLagBytes)
    problems.push(found(auditRules.slotLag, `${state} The limit is ${bytes(limits.slotLagBytes)} behind.`));
  else if (retainedBytes > limits.retainedBytes)
    problems.push(found(auditRules.slotLag, `${state} The limit is ${bytes(limits.retainedBytes)} of WAL.`));
  if (bounded && headroomBytes <= limitBytes * limits.headroom) problems.push(found(auditRules.slotNearLimit, state));
  if (!slot.active) problems.push(found(auditRules.slotInactive, `${state} Nothing is connected to it.`));
  return problems.length > 0 ? problems : [found(auditRules.status, state)];
}

/** The rules on lag that this table and its slots could set off. */
export function lagRulesRun({ backlog }: Health): Rule[] {
  const idle: unknown[] = backlog
    ? [!backlog.hasTimes && lagRules.backlogAge]
    : [lagRules.backlog, lagRules.backlogAge, lagRules.ageUnknown];
  return Object.values(lagRules).filter((rule) => !idle.includes(rule));
}
