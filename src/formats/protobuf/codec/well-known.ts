import type { DescMessage } from "@bufbuild/protobuf";
import {
  DurationSchema,
  EmptySchema,
  FieldMaskSchema,
  file_google_protobuf_struct,
  file_google_protobuf_wrappers,
  TimestampSchema,
} from "@bufbuild/protobuf/wkt";

/** What an `Any` can hold in JSON, beside the messages that its event uses. */
export const packableTypes: readonly DescMessage[] = [
  TimestampSchema,
  DurationSchema,
  FieldMaskSchema,
  EmptySchema,
  ...file_google_protobuf_struct.messages,
  ...file_google_protobuf_wrappers.messages,
];

/** How a well-known type stands in ProtoJSON. `bare`: as the value of its only field. */
export type JsonForm = "Timestamp" | "Duration" | "FieldMask" | "Any" | "Value" | "bare";

const forms = new Map<string, JsonForm>([
  ...(["Timestamp", "Duration", "FieldMask", "Any", "Value"] as const).map(
    (name) => [`google.protobuf.${name}`, name] as const,
  ),
  ["google.protobuf.Struct", "bare"],
  ["google.protobuf.ListValue", "bare"],
  ...file_google_protobuf_wrappers.messages.map(({ typeName }) => [typeName, "bare"] as const),
]);

export function jsonForm({ typeName }: { readonly typeName: string }): JsonForm | undefined {
  return forms.get(typeName);
}

export function isNullValue({ typeName }: { readonly typeName: string }): boolean {
  return typeName === "google.protobuf.NullValue";
}
