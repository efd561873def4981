// Search, over the entries of search.js, which is loaded when it is first needed. The pages work without it.
const MAX_RESULTS = 50;
const MAX_FIELDS = 8;

const base = new URL(".", document.currentScript.src);
const input = document.getElementById("search");
const content = document.getElementById("content");
const results = document.getElementById("results");
const [message, list] = results.children;

/** `payment_id`, `paymentId` and `PAYMENT-ID` are one word. */
const plain = (text) => text.toLowerCase().replace(/[_-]/g, "");

let loading;
function entries() {
  loading ??= new Promise((resolve, reject) => {
    const script = Object.assign(document.createElement("script"), { src: new URL("search.js", base) });
    script.onload = () => resolve(window.catalogEntries.map(prepare));
    script.onerror = () => {
      loading = undefined;
      reject(new Error("The search index could not be loaded."));
    };
    document.head.append(script);
  });
  return loading;
}

function prepare([name, path, about, terms, fields]) {
  return {
    name,
    path,
    about,
    title: plain(name),
    text: plain(`${name} ${about} ${terms}`),
    fields: fields.map((field) => ({ path: field[0], about: field[1], text: plain(`${name}.${field.join(" ")}`) })),
  };
}

/** The words that the entry itself lacks must all be in one of its fields. */
function match(entry, words) {
  const left = words.filter((word) => !entry.text.includes(word));
  const fields = left.length > 0 ? entry.fields.filter(({ text }) => left.every((word) => text.includes(word))) : [];
  if (left.length > 0 && fields.length === 0) return [];
  const rank = entry.title === words.join("") ? 0 : words.every((word) => entry.title.includes(word)) ? 1 : 2;
  return { ...entry, fields, rank };
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function resultOf({ name, path, about, fields }) {
  const faint = (text) => element("span", { className: "faint" }, text);
  const fieldLink = (field) => {
    const href = new URL(`${path}#${encodeURIComponent(`field-${field.path}`)}`, base);
    return element("a", { href, className: "field" }, element("code", {}, field.path), faint(field.about));
  };
  const more = fields.length > MAX_FIELDS ? [element("p", {}, faint(`and ${fields.length - MAX_FIELDS} more`))] : [];
  const link = element("a", { href: new URL(path, base) }, element("b", {}, name), faint(about));
  return element("li", {}, link, ...fields.slice(0, MAX_FIELDS).map(fieldLink), ...more);
}

async function search() {
  const query = input.value;
  const words = plain(query).split(/\s+/).filter(Boolean);
  results.hidden = words.length === 0;
  content.hidden = !results.hidden;
  if (results.hidden) return;
  if (!window.catalogEntries) message.textContent = "Searching…";
  try {
    const all = await entries();
    if (query !== input.value) return;
    const found = all.flatMap((entry) => match(entry, words)).sort((a, b) => a.rank - b.rank);
    const shown = found.length > MAX_RESULTS ? `; the first ${MAX_RESULTS} are shown` : "";
    message.textContent = `${found.length || "No"} ${found.length === 1 ? "result" : "results"}${shown}`;
    list.replaceChildren(...found.slice(0, MAX_RESULTS).map(resultOf));
  } catch (error) {
    message.textContent = error.message;
  }
}

function close() {
  input.value = "";
  search();
}

function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.isComposing) return;
  const stops = [input, ...list.querySelectorAll("a")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[key];
  if (key === "/" && target !== input) input.select();
  else if (results.hidden) return;
  else if (key === "Escape") {
    close();
    input.focus();
  } else if (key === "Enter" && target === input) stops[1]?.click();
  else if (step) stops[stops.indexOf(target) + step]?.focus();
  else return;
  event.preventDefault();
}

input.parentElement.hidden = false;
input.addEventListener("input", search);
document.addEventListener("keydown", onKey);
// A result may be a field of this very page, which has to show before it can be scrolled to.
list.addEventListener("click", ({ target }) => {
  if (target.closest("a")?.pathname === location.pathname) close();
});
