export function inWords(name: string): string {
  return name.replace(/([a-z\d])([A-Z])/g, "$1_$2").toLowerCase();
}

export function wordsOf(name: string): string[] {
  return inWords(name)
    .split(/[^\p{L}\d]+/u)
    .filter(Boolean);
}

/** A list that is matched against whole words of a name, in any case style. */
export function anyOf(words: string): RegExp {
  return new RegExp(`^(?:${words.trim().split(/\s+/).join("|")})$`);
}

export function endsIn(list: RegExp, name: string): boolean {
  return list.test(wordsOf(name).at(-1) ?? "");
}

export function holds(list: RegExp, name: string): boolean {
  return wordsOf(name).some((word) => list.test(word));
}
