// Uses a report as a reader would, and prints what was seen: node browse.js CHROMIUM PAGE_URL HOSTILE_PAGE_URL
import { chromium } from "playwright-core";

const [executablePath, url, hostileUrl] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage({ colorScheme: "light" });
const seen = { problems: [], requests: [] };
page.on("console", (message) => seen.problems.push(message.text()));
page.on("pageerror", (error) => seen.problems.push(error.message));
page.on("request", (request) => seen.requests.push(request.url()));
const rows = () => page.locator("tbody tr:visible th").allInnerTexts();
const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
const overflows = () => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);

await page.goto(url);
seen.atFirst = await rows();
await page.fill("#filter", "RED");
seen.filtered = await rows();
await page.fill("#filter", "");
await page.check("#all");
seen.all = await rows();
await page.check("#changed");
seen.changed = await rows();
await page.click("a.bar.changed");
seen.source = await page.locator("details:target .here:visible").allInnerTexts();

seen.light = await background();
await page.emulateMedia({ colorScheme: "dark" });
seen.dark = await background();
await page.click("#theme");
seen.toggled = await background();

await page.setViewportSize({ width: 380, height: 700 });
seen.overflowsOnAPhone = await overflows();
await page.goto(hostileUrl);
seen.hostileText = await page.locator("main").innerText();
await browser.close();
console.log(JSON.stringify(seen));
