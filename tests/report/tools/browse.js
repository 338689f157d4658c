// Uses the reports in a folder as a reader would, and prints what was seen: node browse.js CHROMIUM FOLDER
// It leaves a screenshot of each step in that folder.
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const [executablePath, folder] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ colorScheme: "light", viewport: { width: 1280, height: 720 } });
const seen = { problems: [], requests: [] };
page.on("console", (message) => seen.problems.push(message.text()));
page.on("pageerror", (error) => seen.problems.push(error.message));
page.on("request", (request) => request.resourceType() === "document" || seen.requests.push(request.url()));

async function open(name, hash = "") {
  await page.goto("about:blank");
  await page.goto(pathToFileURL(join(folder, `${name}.html`)) + hash);
}
const texts = (selector) => page.locator(`${selector} >> visible=true`).allInnerTexts();
const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
const isOnScreen = (selector) =>
  page.waitForFunction(
    (selector) => {
      const element = document.querySelector(selector);
      const box = element?.getClientRects()[0];
      return box && element.contains(document.elementFromPoint(box.left + 3, box.top + 3));
    },
    selector,
    { timeout: 5000 },
  ).then(() => true, () => false);
const onFirstScreen = (selector) =>
  page.$$eval(selector, (all) =>
    all.filter((each) => each.checkVisibility() && each.getBoundingClientRect().bottom <= innerHeight).map((each) => each.innerText),
  );

const steps = {
  async check() {
    await open("check");
    const result = { title: await page.title(), packages: await onFirstScreen(".overview b") };
    result.passing = await texts("details.item:is(.changed, .added, .removed)");
    await page.locator(".overview b").last().click();
    result.followed = await onFirstScreen("section:target h2");
    await open("check");
    return result;
  },
  async condition() {
    await open("range");
    await page.locator("tr", { hasText: "streamText.stopWhen (loop)" }).locator("a.fails").click();
    const side = (name) => texts(`details:target figure.${name} mark`);
    return { old: await side("old"), new: await side("new"), captions: await texts("details:target figcaption") };
  },
  async back() {
    await open("range");
    const cell = page.locator("a.bar[href]").filter({ visible: true }).last();
    const hash = await cell.getAttribute("href");
    await cell.click();
    const result = { hash, arrived: await isOnScreen("details[open]:target") };
    await page.goBack();
    result.returned = await isOnScreen(`a.bar[href="${hash}"]:focus`);
    await open("range", hash);
    result.shared = await isOnScreen("details[open]:target");
    return result;
  },
  async hazards() {
    await open("hazards");
    const result = { verdict: await texts(".verdict.mixed"), first: await onFirstScreen("details.hazard summary b") };
    result.hash = await page.locator("details.hazard .self").first().getAttribute("href");
    await open("hazards", result.hash);
    result.shared = await isOnScreen("details.hazard[open]:target");
    result.sources = (await texts("details:target figure")).length;
    return result;
  },
  async filter() {
    await open("check");
    const serious = async () => (await texts("details.item:is(.fails, .hazard) > summary b")).length;
    const result = { all: await serious() };
    await page.check("#changed");
    result.onlyChanged = await serious();
    await page.fill("#filter", "body-parser");
    result.byPackage = await texts("details.fails > summary b");
    result.warnings = await texts(".filtered");
    await page.fill("#filter", "streamText.stopWhen (loop)");
    result.byName = await texts("details.item:is(.fails, .hazard) > summary b");
    await page.fill("#filter", "no-such-thing");
    result.none = await texts("#shown");
    return result;
  },
  async rows() {
    await open("range");
    const rows = () => texts(".timeline tbody th");
    const result = { atFirst: await rows() };
    await page.check("#all");
    result.all = await rows();
    await page.check("#changed");
    result.changed = await rows();
    return result;
  },
  async keyboard() {
    await open("range");
    await page.keyboard.press("Tab");
    const result = { skip: await isOnScreen(".skip:focus"), hidden: 0 };
    await page.keyboard.press("Enter");
    await page.keyboard.press("Tab");
    result.next = await isOnScreen("details.fails > summary:focus");
    // Backwards, each cell comes into view from under the sticky header.
    await page.locator("a.bar[href]").filter({ visible: true }).last().focus();
    while (await page.locator("a.bar:focus").count()) {
      result.hidden += !(await isOnScreen("a.bar:focus"));
      await page.keyboard.press("Shift+Tab");
    }
    return result;
  },
  async explain() {
    await open("explain");
    return { headings: await texts("h3"), quotes: await texts("blockquote") };
  },
  async theme() {
    await open("range");
    const result = { light: await background() };
    await page.emulateMedia({ colorScheme: "dark" });
    result.dark = await background();
    await page.screenshot({ path: join(folder, "dark.png") });
    await page.click("#theme");
    return { ...result, toggled: await background() };
  },
  async hostile() {
    await open("hostile");
    return page.locator("main").innerText();
  },
  async phone() {
    await page.setViewportSize({ width: 390, height: 800 });
    const result = { overflowing: [] };
    for (const name of ["check", "hazards", "explain", "range"]) {
      await open(name);
      if (await page.evaluate(() => document.documentElement.scrollWidth > innerWidth)) result.overflowing.push(name);
    }
    result.cut = await page.$$eval(".timeline :is(tbody th, .bar)", (all) =>
      all.filter((each) => each.scrollWidth > each.clientWidth || each.getBoundingClientRect().right > innerWidth).length,
    );
    result.values = await texts(".timeline td:last-child .bar");
    await page.locator(".timeline").evaluate((element) => element.scrollIntoView());
    return result;
  },
};
for (const [name, step] of Object.entries(steps)) {
  seen[name] = await step();
  await page.screenshot({ path: join(folder, `${name}.png`) });
}
await browser.close();
console.log(JSON.stringify(seen));
