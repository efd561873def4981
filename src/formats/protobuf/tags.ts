/** The field numbers in descriptor.proto that make up the path of a source position. */
export const Tag = {
  fileMessage: 4,
  fileEnum: 5,
  fileService: 6,
  fileExtension: 7,
  field: 2,
  nestedMessage: 3,
  nestedEnum: 4,
  nestedExtension: 6,
  oneof: 8,
  enumValue: 2,
  method: 2,
} as const;
