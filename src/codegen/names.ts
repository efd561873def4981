import { countBy } from "../model/groups.js";
import { digest } from "../model/hash.js";

/** Words that cannot name a type and a value, and names that generated files need for themselves. */
const RESERVED = new Set(
  `abstract any arguments as asserts await bigint boolean break case catch class const continue debugger declare default
   delete do else enum eval export extends false finally for function if implements import in infer instanceof interface
   intrinsic is keyof let module namespace never new null number object package private protected public readonly return
   static string super switch symbol this throw true try type typeof undefined unique unknown var void while with yield
   then __proto__ __esModule Array Uint8Array Quantity EventCodec EventProducer EventConsumer EventInfo AnyEvent Events
   DecodedEvent CodecError CodecErrorCode DecodeError EncodeError DecodeOptions KafkaOptions KafkaRecord OutboxRow
   RowOptions Written codecs decodeEvent units`.split(/\s+/),
);

export function isUsableName(name: string): boolean {
  return /^[A-Za-z_]\w{0,99}$/.test(name) && !RESERVED.has(name);
}

/** `order.placed-v2` becomes `OrderPlacedV2`. The result is an identifier, and may be reserved. */
export function pascalCase(text: string): string {
  if (/^[A-Z][A-Za-z0-9]{0,89}$/.test(text)) return text;
  const words =
    text
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .match(/[A-Za-z0-9]+/g) ?? [];
  const joined = words.map((word) => word.charAt(0).toUpperCase() + word.slice(1)).join("");
  return joined.replace(/^(?![A-Z])/, "Event").slice(0, 90);
}

export interface EventName {
  /** What the codec and its type are exported as. */
  readonly identifier: string;
  /** The name of its files, without their ending. */
  readonly stem: string;
}

const DEVICE = /^(con|prn|aux|nul|com\d|lpt\d)$/i;

/**
 * Names that stay apart, also on a file system that ignores case. A clash is settled with a hash of the event's type and
 * never by order, so that adding an event cannot hand one event's name to another.
 */
export function eventNames(events: readonly string[]): Map<string, EventName> {
  const marked = (name: string, event: string): string => `${name}_${digest(event).slice(0, 6)}`;
  const wanted = new Map<string, string>();
  for (const event of events) if (!isUsableName(event)) wanted.set(event, pascalCase(event));
  const uses = countBy(wanted.size > 0 ? events : [], (event) => wanted.get(event) ?? event);
  const identifiers = events.map((event) => {
    const name = wanted.get(event);
    if (name === undefined) return event;
    return isUsableName(name) && uses.get(name) === 1 ? name : marked(name, event);
  });
  const folded = countBy(identifiers, (name) => name.toLowerCase());
  const names = new Map<string, EventName>();
  events.forEach((event, index) => {
    const identifier = identifiers[index] as string;
    const free = folded.get(identifier.toLowerCase()) === 1 && !DEVICE.test(identifier);
    names.set(event, { identifier, stem: free ? identifier : marked(identifier, event) });
  });
  return names;
}
