// Strings have many inner forms. Once `text.length` or `text.charCodeAt` has met five of them, V8 looks the property up
// at every use, and a loop over text takes three times as long. Nothing is looked up here.

/** `text.charCodeAt(index)`. */
export const unitAt: (text: string, index: number) => number = Function.prototype.call.bind(
  String.prototype.charCodeAt,
);

/** `text.length`. */
export function unitCount(text: string): number {
  // biome-ignore lint/style/useTemplate: the sum tells V8 the type, where a template would cost a call
  return (text + "").length;
}

export function isSurrogatePair(lead: number, trail: number): boolean {
  return lead >> 10 === 0x36 && trail >> 10 === 0x37;
}
