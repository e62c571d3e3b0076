// Pages in Chromium, for a file of tests. No page may ask for anything, open a dialog, throw, or run into its own content policy.
import { pathToFileURL } from 'node:url';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { run } from '../test/support/command.js';
import { scratch } from '../test/support/files.js';
import { launch } from './browser.js';

export const PHONE = { viewport: { width: 375, height: 700 }, isMobile: true, hasTouch: true };
const trouble = [];
let browser;

beforeAll(async () => {
  browser = await launch();
});
afterAll(() => browser?.close());
afterEach(async () => {
  for (const context of browser.contexts()) await context.close();
  expect(trouble.splice(0)).toEqual([]);
});

export const open = (home, ref, options, hash) => openPage(['show', ref, '--from', home], options, hash);

export async function openPage(args, options, hash = '') {
  const file = scratch('page.html');
  expect(run([...args, '-o', file]).status).toBe(0);
  const url = pathToFileURL(file).href;
  const context = await browser.newContext({ offline: true, viewport: { width: 1280, height: 800 }, ...options });
  const page = await context.newPage();
  page.on('request', (request) => request.url().startsWith(url) || trouble.push(`request for ${request.url()}`));
  page.on('dialog', (dialog) => (trouble.push(`dialog: ${dialog.message()}`), dialog.dismiss()));
  page.on('pageerror', (error) => trouble.push(error.message));
  page.on('console', (entry) => entry.type() === 'error' && trouble.push(entry.text()));
  await page.goto(url + hash);
  return page;
}

/** Whether it is on screen and not behind the toolbar. */
const inView = (locator) =>
  locator.evaluate((element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return element.checkVisibility() && bottom > 52 && top < innerHeight;
  });
export const expectInView = (locator) => expect.poll(() => inView(locator), { timeout: 20_000 }).toBe(true);
export const expectFound = (page, text) =>
  expect.poll(() => page.textContent('#found'), { timeout: 20_000 }).toBe(text);
