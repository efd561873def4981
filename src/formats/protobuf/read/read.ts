import type { DescField, DescMessage } from "@bufbuild/protobuf";
import { fieldAnnotations } from "../../../model/annotations.js";
import { messageOf } from "../../../model/input-error.js";
import { type ReadOptions, type StructuralBreak, structureRules } from "../../../model/structure.js";
import type { ProtobufContract } from "../contract.js";
import { messageDescriptor } from "../descriptor.js";
import type { Claim, Site, Walk } from "./claim.js";
import type { Wire } from "./leaf.js";
import { compareMessages } from "./messages.js";
import { type Witness, Witnesses } from "./witness.js";

/** Two recursive schemas can pair each type of one with each type of the other. */
const MAX_FIELDS_COMPARED = 1_000_000;
const MAX_BREAKS = 100;

/** What the reader rejects or misreads. The schemas say where to look, and the reference library confirms it. */
export function breaksOf(writer: ProtobufContract, reader: ProtobufContract, options: ReadOptions): StructuralBreak[] {
  const causes = new Map<string, [Claim, ...Claim[]]>();
  const claim = (next: Claim): void => {
    const cause = `${next.aspect}:${next.sharedType ?? next.path}`;
    const known = causes.get(cause);
    if (!known) causes.set(cause, [next]);
    else if (known.every(({ trial }) => trial?.wire !== next.trial?.wire)) known.push(next);
  };
  const wires: Wire[] = options.encoding === "both" ? ["binary", "json"] : [options.encoding];
  const finished = wires.every((wire) => walkSchemas(writer, reader, options, wire, claim));

  const witnesses = new Witnesses(messageDescriptor(writer), messageDescriptor(reader), options.stored);
  const breaks = [...causes.values()].slice(0, MAX_BREAKS).map((claims) => confirmed(claims, witnesses));
  if (causes.size > MAX_BREAKS)
    breaks.push(
      undecided("", "more breaks", `${causes.size - MAX_BREAKS} more fields seem to break, and were not tried.`),
    );
  if (!finished)
    breaks.push(
      undecided("", "too large", `The schemas pair up in more than ${MAX_FIELDS_COMPARED} ways, which is the limit.`),
    );
  return breaks;
}

/** Compares each pair of messages once, nearest first. Tells whether it got through all of them. */
function walkSchemas(
  writer: ProtobufContract,
  reader: ProtobufContract,
  { labels, newer }: ReadOptions,
  wire: Wire,
  claim: Walk["claim"],
): boolean {
  const openFields = new Set(
    reader.document.messages.flatMap(({ name, fields }) =>
      fields.filter((field) => fieldAnnotations(field).open).map(({ number }) => `${name}.${number}`),
    ),
  );
  const pairKey = (written: DescMessage, read: DescMessage): string => `${written.typeName} ${read.typeName}`;
  const fieldKey = ({ parent, number }: DescField): string => `${parent.typeName}.${number}`;
  const sites = new Map<string, Site>();
  const root = { writer: messageDescriptor(writer), reader: messageDescriptor(reader), path: "" };
  sites.set(pairKey(root.writer, root.reader), root);
  const walk: Walk = {
    wire,
    labels,
    newer,
    claim,
    expectsNewValues: (field) => openFields.has(fieldKey(field)),
    descend({ written, read, path }, writerType, readerType): void {
      // A change within a type has one cause, however many fields hold it. A field that takes another type is its own.
      const key =
        writerType.name === readerType.name
          ? pairKey(writerType, readerType)
          : `${fieldKey(written.field)} ${fieldKey(read.field)}`;
      if (sites.has(key)) return;
      const { fieldKind } = (newer === "writer" ? written : read).field;
      const step = fieldKind === "list" ? "[]" : fieldKind === "map" ? "{}" : "";
      sites.set(key, {
        writer: writerType,
        reader: readerType,
        writerRoute: written,
        readerRoute: read,
        path: path + step,
      });
    },
  };
  let compared = 0;
  for (const site of sites.values()) {
    compared += site.writer.fields.length + site.reader.fields.length;
    if (compared > MAX_FIELDS_COMPARED) return false;
    compareMessages(walk, site);
  }
  return true;
}

/** One break for the claims of one cause, with the best witness that any of them has. */
function confirmed(claims: readonly [Claim, ...Claim[]], witnesses: Witnesses): StructuralBreak {
  const [{ rule, path, change, message, fix, trial }] = claims;
  const found = { rule, path, change, message, fix };
  const trials = claims.flatMap((each) => each.trial ?? []);
  let witness: Witness | undefined;
  let reason = "no payload was found that shows it";
  try {
    for (const each of trials) witness ??= witnesses.fromStored(each);
    for (const each of trials) witness ??= witnesses.madeUp(each);
  } catch (error) {
    reason = `no payload could be tried: ${messageOf(error)}`;
  }
  // A reservation binds whether or not a payload shows why.
  if (witness || !trial || trial.retired) return { ...found, witness };
  return undecided(path, change, `${message} That is not proven, since ${reason}.`);
}

function undecided(path: string, change: string, message: string): StructuralBreak {
  return { rule: structureRules.undecided, path, change, message };
}
