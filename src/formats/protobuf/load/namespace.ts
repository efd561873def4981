import { clearField } from "@bufbuild/protobuf";
import {
  type DescriptorProto,
  type FieldDescriptorProto,
  type FileDescriptorProto,
  FileDescriptorProtoSchema,
} from "@bufbuild/protobuf/wkt";
import { TOKEN } from "./text.js";

/**
 * Puts all that a file declares below `namespace`, so that it compiles beside other versions of itself. Names resolve
 * as before, provided that no import declares one of the file's `outermostNames`. A name that is wrongly rewritten, or
 * wrongly left, resolves to nothing. `imported` are the first parts of the imports' packages.
 */
export function intoNamespace(text: string, namespace: string, imported: ReadonlySet<string>): string {
  let [previous, beforeThat, depth, packaged] = [";", "", 0, false];
  const moved = text.replace(TOKEN, (whole, token?: string) => {
    if (token === undefined) return whole;
    const isPackage = depth === 0 && previous === "package" && [";", "}"].includes(beforeThat);
    // After a parenthesis it is a part of an option.
    const outermost = previous === ")" ? undefined : /^\.([A-Za-z_]\w*)/.exec(token)?.[1];
    depth += Number(token === "{") - Number(token === "}");
    [previous, beforeThat, packaged] = [token, previous, packaged || isPackage];
    if (isPackage) return `${namespace}.${token}`;
    return outermost === undefined || imported.has(outermost) ? token : `.${namespace}${token}`;
  });
  return packaged ? moved : `${moved}\n\npackage ${namespace};`;
}

/** Undoes `intoNamespace` in the compiled file. */
export function outOfNamespace(file: FileDescriptorProto, namespace: string): void {
  const plain = (name: string): string => (name.startsWith(`.${namespace}.`) ? name.slice(namespace.length + 1) : name);
  const restoreField = (field: FieldDescriptorProto): void => {
    for (const key of ["typeName", "extendee"] as const) if (field[key]) field[key] = plain(field[key]);
  };
  const restoreMessage = ({ field, extension, nestedType }: DescriptorProto): void => {
    [...field, ...extension].forEach(restoreField);
    nestedType.forEach(restoreMessage);
  };
  file.messageType.forEach(restoreMessage);
  file.extension.forEach(restoreField);
  for (const method of file.service.flatMap((service) => service.method))
    Object.assign(method, { inputType: plain(method.inputType), outputType: plain(method.outputType) });
  if (file.package === namespace) clearField(file, FileDescriptorProtoSchema.field.package);
  else file.package = file.package.slice(namespace.length + 1);
}

/** What a file declares outside any package or message. */
export function outermostNames(file: FileDescriptorProto): string[] {
  if (file.package) return file.package.split(".", 1);
  const values = file.enumType.flatMap(({ value }) => value);
  return [...file.messageType, ...file.enumType, ...values, ...file.extension, ...file.service].map(({ name }) => name);
}
