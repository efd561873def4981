export interface TextTest {
  test(text: string): boolean;
}

/** A host that runs schemas which it does not trust puts an engine here that cannot hang. */
export const patternEngine = {
  compile: (source: string, flags: string): TextTest => new RegExp(source, flags),
};
