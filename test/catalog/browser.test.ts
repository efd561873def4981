import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openProject } from "../../src/history/project.js";
import { checkoutSource } from "../../src/registry/catalog/checkout.js";
import { writeCatalog } from "../../src/registry/catalog/folder.js";
import { catalogPaths } from "../../src/registry/catalog/index.js";
import { project, repository } from "../support/cli.js";
import { describeWith, folderOf } from "../support/programs.js";
import { startRegistry } from "../support/registry.js";
import { MARKUP, storyProject } from "./story.js";

const installed = folderOf("chromium");

describeWith("Chromium", installed !== undefined)("the catalog in a browser", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: join(installed, "chromium"),
      args: ["--disable-gpu", "--disable-quic"],
    });
  }, 60_000);
  afterAll(() => browser?.close());

  /** `complaints` has console errors, among them each breach of the page's policy, and requests that leave the folder. */
  async function open(root, options) {
    const out = project().root;
    const source = await checkoutSource(openProject(root));
    await writeCatalog(source, out);
    const page = await browser.newPage({ offline: true, ...options });
    onTestFinished(() => page.close());
    const base = `${pathToFileURL(out)}/`;
    const complaints = [];
    page.on("console", (message) => message.type() === "error" && complaints.push(message.text()));
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("request", (request) => request.url().startsWith(base) || complaints.push(request.url()));
    const text = async (selector) =>
      (await page.locator(selector).allInnerTexts()).map((one) => one.replace(/\s+/g, " ").trim());
    return { page, base, complaints, text, paths: await catalogPaths(source), visit: (path) => page.goto(base + path) };
  }

  test("shows fields, readers and each kind of version", async () => {
    const { page, visit, text } = await open((await storyProject()).root);
    await visit("index.html");
    await page.getByRole("link", { name: "Paid", exact: true }).click();
    await page.waitForURL(/Paid/);
    expect(await text(".listing tbody tr")).toEqual([
      "id key string optional",
      "currency string optional",
      "amount integer optional minor units of currency ledger",
      "wait integer optional seconds",
      "lines list of object optional a b",
      "lines[].weight_kg number optional kilograms (from its name) a b",
    ]);
    expect(await text(".timeline > li")).toEqual([
      "v5 unreleased added lines added lines[].weight_kg",
      "v4 withdrawn Withdrawn: Memos held card numbers added memo",
      "v3 correction It always was seconds changed wait milliseconds → seconds",
      "v2 breaking Floats lost cents changed amount major units of currency → minor units of currency",
      "v1 First version",
    ]);
    await visit("events/Paid/v2.html");
    expect((await text(".findings > li")).join()).toContain("semantics/unit-changed amount");
    expect([await text("del"), await text("ins")]).toEqual([
      ["number", "major"],
      ["integer", "minor"],
    ]);
    await visit("events/Old/index.html");
    expect(await text("blockquote")).toEqual(["Retired: Nothing writes it"]);
    await visit("consumers/ledger/index.html");
    expect(await text("tbody tr")).toEqual(["Paid v1 cannot read v5 amount The whole history"]);
  }, 60_000);

  test("every page keeps text as text, links only to pages, and fits a phone", async () => {
    const { page, base, visit, paths, complaints, text } = await open((await storyProject()).root, {
      viewport: { width: 360, height: 700 },
    });
    for (const path of paths.filter((one) => one.endsWith(".html"))) {
      await visit(path);
      const seen = await page.evaluate(() => ({
        links: [...document.links].map(({ href }) => href.split("#")[0]),
        images: document.images.length,
        width: document.documentElement.scrollWidth,
      }));
      expect(
        seen.links.filter((link) => !paths.includes(link.slice(base.length))),
        path,
      ).toEqual([]);
      expect(seen, path).toMatchObject({ images: 1, width: 360 });
    }
    await page.getByRole("searchbox").fill("onerror");
    await expect.poll(() => text(".hits b")).toContain(`../${MARKUP}`);
    expect(complaints).toEqual([]);
    await expect(page.addScriptTag({ content: "1" })).rejects.toThrow(/Content Security Policy/);
  }, 60_000);

  test("search finds a field of the example by keyboard alone", async () => {
    const { page, visit, text, complaints } = await open(repository);
    await visit("events/OrderPlaced/index.html");
    await page.keyboard.type("/nothinglikeit");
    await expect.poll(() => text("[role=status]")).toEqual(["No results"]);
    await page.keyboard.press("Escape");
    expect(await page.locator("h1").isVisible()).toBe(true);
    await page.keyboard.type("PaymentSettled amount money.minor");
    await expect.poll(() => text(".hits b")).toEqual(["PaymentSettled"]);
    for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
    await page.waitForURL(/PaymentSettled/);
    expect(await text("tr:target th")).toEqual(["amount"]);
    expect(complaints).toEqual([]);
  }, 60_000);

  test("the registry serves the same pages, search included", async () => {
    const { url, call } = await startRegistry();
    const schema = JSON.stringify({ type: "record", name: "Paid", fields: [{ name: "wait_ms", type: "int" }] });
    await call("POST", "/subjects/payments-value/versions", { schema });
    const page = await browser.newPage();
    onTestFinished(() => page.close());
    await page.goto(url);
    await page.getByRole("searchbox").fill("milliseconds");
    await page.getByRole("link", { name: "wait_ms" }).click();
    expect(await page.locator("tr:target").innerText()).toContain("milliseconds (from its name)");
  }, 60_000);
});
