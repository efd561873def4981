/** `1,204`. It does without `Intl`, which takes longer to start than a small check takes to run. */
export function grouped(digits: number | bigint | string): string {
  return String(digits).replace(
    /^(-?)(\d+)/,
    (_, sign: string, whole: string) => sign + whole.replace(/\B(?=(\d{3})+$)/g, ","),
  );
}

/** `1 row`, `1,204 rows`. */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** Orders by UTF-16 code units, which no locale changes. */
export function compareText(a = "", b = ""): number {
  return a > b ? 1 : a < b ? -1 : 0;
}

/** Text with a stray `%` stays as it is. */
export function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
