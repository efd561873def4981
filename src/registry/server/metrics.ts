import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { GatePool } from "./gate/pool.js";

/** Labels are routes and statuses, never subjects, so their number is bounded. */
export class Metrics {
  readonly registry = new Registry();
  /** Lookups by id are the hot path, so they are only counted. */
  lookups = 0;
  readonly requests = new Histogram({
    name: "outbox_registry_request_seconds",
    help: "Time to answer a request, other than an ordinary lookup by id.",
    labelNames: ["method", "route", "status"],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10],
    registers: [this.registry],
  });
  readonly refusals = new Counter({
    name: "outbox_registry_refusals_total",
    help: "Writes that the gate refused, by the rule of their first finding.",
    labelNames: ["rule"],
    registers: [this.registry],
  });

  constructor(pool: GatePool) {
    const registers = [this.registry];
    collectDefaultMetrics({ register: this.registry, eventLoopMonitoringPrecision: 100 });
    const counter: Counter = new Counter({
      name: "outbox_registry_lookups_total",
      help: "Lookups by id that were answered without being timed.",
      registers,
      collect: () => {
        counter.inc(this.lookups);
        this.lookups = 0;
      },
    });
    const checks: Gauge = new Gauge({
      name: "outbox_registry_checks_pending",
      help: "Checks that are running or waiting for a thread.",
      registers,
      collect: () => checks.set(pool.pending),
    });
  }
}
