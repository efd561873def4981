import { describe, expect, test } from "vitest";
import { DecodeError, EncodeError } from "../../src/runtime/errors.js";
import { codecsIn } from "./codecs.js";

const { Order, Notes, Tree, Legacy, Known, Clash } = await codecsIn({
  "order.proto": `syntax = "proto3";
    import "google/protobuf/any.proto";
    import "google/protobuf/duration.proto";
    import "google/protobuf/struct.proto";
    import "google/protobuf/timestamp.proto";
    enum Status { NEW = 0; PAID = 1; }
    message Line { uint32 count = 1; float weight = 2; }
    message Order {
      string order_id = 1; int64 amount = 2; Status status = 3; repeated Line lines = 4; map<int32, Line> by_slot = 5;
      oneof payer { string card = 6; bool cash = 7; }
      optional bytes token = 8; optional double rate = 9;
    }
    message Notes { repeated string notes = 16; repeated int64 times = 1; }
    message Tree { Tree child = 1; }
    message Known {
      google.protobuf.Timestamp at = 1; google.protobuf.Duration wait = 2; google.protobuf.Any any = 3;
      google.protobuf.Value extra = 4; Line line = 5;
    }`,
  "legacy.proto": `syntax = "proto2";
    import "outbox/v1/annotations.proto";
    enum Tier { GOLD = 1; }
    message Pair { required int32 a = 1; required int32 b = 2; }
    message Legacy {
      optional Pair pair = 1; optional Tier closed = 2; optional Tier open = 3 [(outbox.v1.field) = { open: true }];
      optional int32 retries = 4 [default = 3];
    }
    message Clash { optional int32 foo_bar = 1; optional int32 fooBar = 2; }`,
});

const order = { order_id: "o-1", amount: -5n, status: "PAID", lines: [{ count: 1, weight: 0.5 }], by_slot: {} };
const hex = (text) => Buffer.from(text.replaceAll(" ", ""), "hex");

function failure(work) {
  try {
    work();
  } catch (error) {
    return [error.constructor, error.code, error.path];
  }
}

describe.each(["encode", "encodeText"])("%s", (encode) => {
  test.each([
    [{ order_id: undefined }, "required", "order_id"],
    [{ order_id: 7 }, "type", "order_id"],
    [{ order_id: "\ud800" }, "type", "order_id"],
    [{ order_id: `${"x".repeat(99)}\udc00` }, "type", "order_id"],
    [{ amount: 5 }, "type", "amount"],
    [{ amount: 2n ** 63n }, "range", "amount"],
    [{ status: "LOST" }, "enum", "status"],
    [{ status: 1 }, "enum", "status"],
    [{ lines: {} }, "type", "lines"],
    [{ lines: [null] }, "type", "lines[]"],
    [{ lines: [{ count: -1, weight: 0 }] }, "range", "lines[].count"],
    [{ lines: [{ count: 1.5, weight: 0 }] }, "type", "lines[].count"],
    [{ lines: [{ count: 1, weight: 1e39 }] }, "range", "lines[].weight"],
    [{ by_slot: new Map([[1, order.lines[0]]]) }, "type", "by_slot"],
    [{ by_slot: { "01": order.lines[0] } }, "type", "by_slot"],
    [{ by_slot: { 2147483648: order.lines[0] } }, "range", "by_slot"],
    [{ by_slot: { 1: { count: 1 } } }, "required", "by_slot{}.weight"],
    [{ card: "", cash: false }, "constraint", "cash"],
    [{ token: "AAAA" }, "type", "token"],
    [{ rate: null }, "type", "rate"],
  ])("refuses %o", (change, code, path) => {
    expect(failure(() => Order[encode]({ ...order, ...change }))).toEqual([EncodeError, code, path]);
  });

  test("refuses milliseconds in a Timestamp, mixed signs in a Duration, and a cycle", () => {
    const at = { seconds: 1772359200000n, nanos: 0 };
    expect(failure(() => Known[encode]({ at }))).toEqual([EncodeError, "range", "at.seconds"]);
    expect(failure(() => Known[encode]({ wait: { seconds: 1n, nanos: -1 } }))).toEqual([
      EncodeError,
      "range",
      "wait.nanos",
    ]);
    const loop = {};
    loop.child = loop;
    expect(failure(() => Tree[encode](loop)).slice(0, 2)).toEqual([EncodeError, "depth"]);
  });
});

test("encoded bytes outlive later calls, whatever their sizes", () => {
  const values = [5, 300, 70_000, 9, 40_000, 3_000_000, 2, 65_500].map((size, index) => ({
    ...order,
    order_id: (index % 2 ? "é" : "x").repeat(size),
    token: new Uint8Array(size).fill(index),
  }));
  const encoded = values.map((value) => Order.encode(value));
  for (const [index, bytes] of encoded.entries()) {
    const { order_id, token, lines } = Order.decode(bytes);
    expect(order_id === values[index].order_id && Buffer.from(token).equals(values[index].token)).toBe(true);
    expect(lines).toEqual(order.lines);
  }
});

test("a payload past the size of the input buffer reads, and so does the next", () => {
  const large = { ...order, order_id: "x".repeat(5_000_000), card: "Café Müller", rate: 0.5 };
  const decoded = Order.decode(Order.encode(large));
  expect({ ...decoded, order_id: decoded.order_id === large.order_id }).toEqual({ ...large, order_id: true });
  expect(failure(() => Order.decode(Order.encode(large).subarray(0, -1)))).toEqual([DecodeError, "malformed", "rate"]);
  expect(Order.decode(Order.encode(order))).toEqual(order);
});

test("a list's items may lie apart, and their tags be longer than they need be", () => {
  const { lines, amount } = Order.decode(hex("22 02 08 01  22 02 08 02  10 05  22 02 08 03  a2 00 02 08 04  22 00"));
  expect([lines.map(({ count }) => count), amount]).toEqual([[1, 2, 3, 4, 0], 5n]);
  expect(Notes.decode(hex("82 01 01 61  82 01 01 62  82 81 00 01 63  82 01 00")).notes).toEqual(["a", "b", "c", ""]);
  expect(failure(() => Order.decode(hex("22 00 22")))).toEqual([DecodeError, "malformed", "lines[]"]);
});

test("integers of every length take the fewest bytes, wherever in the buffer they fall", () => {
  const amounts = Array.from({ length: 63 }, (_, bits) => [2n ** BigInt(bits), 2n ** BigInt(bits + 1) - 1n]).flat();
  for (const amount of amounts) {
    const bytes = Order.encode({ ...order, order_id: "", status: "NEW", lines: [], amount });
    expect([bytes.length - 1, Order.decode(bytes).amount]).toEqual([Math.ceil(amount.toString(2).length / 7), amount]);
  }
  const times = Array.from({ length: 300 }, () => [...amounts, -1n]).flat();
  expect(Notes.decode(Notes.encode({ notes: [], times })).times.join()).toBe(times.join());
});

test("decoded messages are plain objects", () => {
  const decoded = Order.decode(Order.encode(order));
  for (const object of [decoded, decoded.lines[0]]) expect(Object.getPrototypeOf(object)).toBe(Object.prototype);
});

test("a getter may encode while its value is being encoded", () => {
  const line = {
    get count() {
      return Order.encode(order).length && 1;
    },
    weight: 0.5,
  };
  expect(Order.decode(Order.encode({ ...order, lines: [line] }))).toEqual(order);
});

test("decoded bytes are a copy, and -0 keeps its sign", () => {
  const bytes = Order.encode({ ...order, token: Uint8Array.of(1, 2), rate: -0 });
  const decoded = Order.decode(bytes);
  Order.decode(bytes.fill(0).subarray(0, 0));
  expect(decoded).toEqual({ ...order, token: Uint8Array.of(1, 2), rate: -0 });
  expect(Order.decodeText(Order.encodeText(decoded))).toEqual(decoded);
});

test.each([
  ["a cut string", "0a 05 41", "malformed", "order_id"],
  ["a cut varint", "10 80", "malformed", "amount"],
  ["a missing value", "18", "malformed", "status"],
  ["a length of 4 GB", "42 ff ff ff ff 0f", "malformed", "token"],
  ["a varint past 64 bits", "10 ff ff ff ff ff ff ff ff ff 02", "malformed", "amount"],
  ["a value that runs out of its message", "22 02 15 00 00 00 00 00", "malformed", "lines[].weight"],
  ["bad UTF-8", "0a 02 c0 80", "malformed", "order_id"],
  ["a surrogate in UTF-8", "0a 03 ed a0 80", "malformed", "order_id"],
  ["field 0", "00 00", "malformed", ""],
  ["a stray end of group", "7c", "malformed", ""],
  ["a known field of another type", "11 00 00 00 00 00 00 59 40", "type", "amount"],
  ["unknown groups without end", "7b".repeat(100_000), "depth", ""],
])("decode refuses %s", (_, bytes, code, path) => {
  expect(failure(() => Order.decode(hex(bytes)))).toEqual([DecodeError, code, path]);
});

test("messages nest 100 deep and no deeper", () => {
  const nested = (depth) => (depth === 1 ? {} : { child: nested(depth - 1) });
  const bytes = Tree.encode(nested(100));
  expect(Tree.decode(bytes)).toEqual(nested(100));
  expect(Tree.decodeText(JSON.stringify(nested(100)))).toEqual(nested(100));
  const deeper = Uint8Array.of(10, (bytes.length & 127) | 128, bytes.length >> 7, ...bytes);
  expect(failure(() => Tree.decode(deeper))[1]).toBe("depth");
  expect(failure(() => Tree.decodeText(JSON.stringify(nested(101))))[1]).toBe("depth");
  expect(failure(() => Known.decodeText(`{"extra":${"[".repeat(3000)}${"]".repeat(3000)}}`))[1]).toBe("depth");
});

test("unknown fields of every wire type are skipped", () => {
  expect(Order.decode(hex("78 ff 01 79 0000000000000000 7a 01 00 7b 08 01 7c 7d 00000000 10 07")).amount).toBe(7n);
  expect(Order.decodeText('{"new":{"a":[1]},"amount":7}').amount).toBe(7n);
});

test("an unknown enum value is kept where the enum is open, and refused where it is closed", () => {
  expect(Order.decode(hex("18 07")).status).toEqual({ unknown: 7 });
  expect(Order.decodeText('{"status":"DISPUTED"}').status).toEqual({ unknown: "DISPUTED" });
  expect(Legacy.decode(hex("18 07")).open).toEqual({ unknown: 7 });
  expect(failure(() => Legacy.decode(hex("10 07")))).toEqual([DecodeError, "enum", "closed"]);
  expect(failure(() => Legacy.decodeText('{"closed":"TIN"}'))).toEqual([DecodeError, "enum", "closed"]);
  expect(failure(() => Legacy.encode({ closed: { unknown: 7 } }))).toEqual([EncodeError, "enum", "closed"]);
});

test("required fields may come in separate pieces, and defaults are not filled in", () => {
  expect(Legacy.decode(hex("0a 02 08 01 0a 02 10 02"))).toEqual({ pair: { a: 1, b: 2 } });
  expect(failure(() => Legacy.decode(hex("0a 02 08 01")))).toEqual([DecodeError, "required", "pair.b"]);
  expect(failure(() => Legacy.decodeText('{"pair":{"a":1}}'))).toEqual([DecodeError, "required", "pair.b"]);
});

test("fields that share a JSON name stay apart", () => {
  expect(Clash.decodeText(Clash.encodeText({ foo_bar: 1, fooBar: 2 }))).toEqual({ foo_bar: 1, fooBar: 2 });
});

test.each([
  ["9223372036854775807", 2n ** 63n - 1n],
  ['"-9223372036854775808"', -(2n ** 63n)],
  ['"9.007199254740993e15"', 2n ** 53n + 1n],
  ["1e3", 1000n],
  ["null", 0n],
])("JSON reads the int64 %s exactly", (written, amount) => {
  expect(Order.decodeText(`{"amount":${written}}`).amount).toBe(amount);
});

test.each([
  ['{"amount":9223372036854775808}', "range", "amount"],
  ['{"amount":9.007199254740993e15}', "range", "amount"],
  ['{"amount":"1e999999999"}', "range", "amount"],
  ['{"amount":100.5}', "type", "amount"],
  ['{"amount":"0x10"}', "type", "amount"],
  ['{"amount":""}', "type", "amount"],
  ['{"orderId":"a","order_id":"b"}', "malformed", "order_id"],
  ['{"orderId":"\\ud800"}', "type", "order_id"],
  ['{"card":"a","cash":true}', "constraint", "cash"],
  ['{"lines":[{"count":-1}]}', "range", "lines[].count"],
  ['{"lines":[null]}', "type", "lines[]"],
  ['{"bySlot":{"1":{"weight":1e39}}}', "range", "by_slot{}.weight"],
  ['{"token":"not base64"}', "type", "token"],
  ["[]", "type", ""],
])("JSON refuses %s", (text, code, path) => {
  expect(failure(() => Order.decodeText(text))).toEqual([DecodeError, code, path]);
});

test("a Timestamp takes an offset, and only days that exist", () => {
  const read = (at) => Known.decodeText(JSON.stringify({ at })).at;
  expect(read("2024-02-29T23:30:00.25-05:30")).toEqual({ seconds: 1709269200n, nanos: 250_000_000 });
  for (const at of ["2100-02-29T00:00:00Z", "2026-04-31T00:00:00Z", "2026-13-01T00:00:00Z", "2026-03-01 10:00:00Z"])
    expect(failure(() => read(at))).toEqual([DecodeError, "type", "at"]);
});

test("in JSON, an Any holds a type that the event uses, and no other", () => {
  const text = '{"any":{"@type":"x/Line","count":2}}';
  const value = Known.decodeText(text);
  expect(value.any).toEqual({ type_url: "x/Line", value: Uint8Array.of(8, 2) });
  expect(Known.encodeText(value)).toBe(text);
  expect(failure(() => Known.decodeText('{"any":{"@type":"x/Other"}}'))).toEqual([DecodeError, "type", "any.type_url"]);
  const cut = { any: { ...value.any, value: Uint8Array.of(8) } };
  expect(failure(() => Known.encodeText(cut))).toEqual([EncodeError, "malformed", "any.value"]);
});
