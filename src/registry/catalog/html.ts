/** Markup. Anything else that goes into a page is text. */
export class Html {
  constructor(readonly markup: string) {}
}

export type Content = Html | string | number | false | undefined | readonly Content[];

const SPECIAL = /[&<>"']/g;

function render(content: Content): string {
  if (typeof content === "string")
    return content.search(SPECIAL) < 0 ? content : content.replace(SPECIAL, (sign) => `&#${sign.charCodeAt(0)};`);
  if (content instanceof Html) return content.markup;
  if (typeof content === "object") return content.reduce<string>((markup, part) => markup + render(part), "");
  return typeof content === "number" ? String(content) : "";
}

const unindented = new WeakMap<TemplateStringsArray, string[]>();

/** A template whose values are escaped, unless they are `Html` themselves. Attributes must be quoted. */
export function html(template: TemplateStringsArray, ...values: readonly Content[]): Html {
  let parts = unindented.get(template);
  if (!parts) {
    parts = template.map((part) => part.replace(/\n\s*/g, "\n"));
    unindented.set(template, parts);
  }
  return new Html(parts.reduce((markup, part, index) => markup + part + render(values[index]), ""));
}
