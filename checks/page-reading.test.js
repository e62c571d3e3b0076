// The page as it is used over a day: reloaded, gone back in, printed, and read on a phone or without scripts.
import { crc32, deflateSync, inflateSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { readJson, SAMPLE } from '../test/support/files.js';
import { makeHome } from '../test/support/home.js';
import { message, prompt, toolStep, turn } from '../test/support/journal.js';
import { largeSession } from '../test/support/large.js';
import { monthOfWork } from '../test/support/month.js';
import { expectFound, expectInView, open, openPage, PHONE } from './pages.js';

const { fix } = readJson(`${SAMPLE}/truth.json`).sessions;
const NO_SCRIPTS = { javaScriptEnabled: false };
const FILLER = 'filler\n\n'.repeat(80);
const LONG = Array.from({ length: 6 }, (_, number) => turn(number, `Question ${number}`, FILLER));
const pageOf = (lines, options) => open(makeHome({ one: lines.flat() }), 'one', options);
const poll = (read) => expect.poll(read, { timeout: 20_000 });
const topOf = (locator) => locator.evaluate((element) => Math.round(element.getBoundingClientRect().top));
const focusedEntry = (page) => page.evaluate(() => document.activeElement.closest('.entry')?.textContent ?? '');

/** Waits until the page has stopped scrolling, and has had the time to note where it is. */
const rest = (page) => page.waitForTimeout(700);

/** A message with a picture in one shade of grey. */
function picture(width, height, shade) {
  const chunk = (type, data) => {
    const bytes = Buffer.concat([Buffer.alloc(4), Buffer.from(type), data, Buffer.alloc(4)]);
    bytes.writeUInt32BE(data.length);
    bytes.writeUInt32BE(crc32(bytes.subarray(4, -4)), bytes.length - 4);
    return bytes;
  };
  const head = Buffer.from([0, 0, width >> 8, width, 0, 0, height >> 8, height, 8, 0, 0, 0, 0]);
  const row = Buffer.alloc(width + 1, shade).fill(0, 0, 1);
  const png = Buffer.concat([
    Buffer.from('89504e470d0a1a0a', 'hex'),
    chunk('IHDR', head),
    chunk('IDAT', deflateSync(Buffer.concat(Array(height).fill(row)))),
    chunk('IEND', Buffer.alloc(0)),
  ]);
  const url = `data:image/png;base64,${png.toString('base64')}`;
  return message({ role: 'user', origin: { kind: 'user' }, content: [{ type: 'image_url', imageUrl: { url } }] });
}

describe('coming back', () => {
  test.each([
    ['a call', '#conversation > .tool:has(> details:not([open]))'],
    ['a call of a subagent', '.run .tool'],
  ])('%s that a link opened is open after a reload, and after a visit elsewhere', async (_, selector) => {
    const first = await open(SAMPLE, fix);
    const id = await first.locator(selector).first().getAttribute('id');
    const page = await open(SAMPLE, fix, {}, `#${id}`);
    const output = page.locator(`[id="${id}"] .output`);
    await rest(page);
    await page.reload();
    await expectInView(output);
    await page.goto('about:blank');
    await page.goBack();
    await expectInView(output);
  });

  test('a reload keeps the folds and the place of one who has read on, deep in the subagents', async () => {
    const page = await open(makeHome({ one: largeSession() }), 'one');
    await page.click('#expand');
    const call = page.locator('.run').nth(50).locator('.tool').last();
    await page.evaluate((id) => (location.hash = id), await call.getAttribute('id'));
    await rest(page);
    await page.evaluate(() => scrollBy(0, 150));
    await rest(page);
    const left = await topOf(call);
    await page.reload();
    await poll(async () => Math.abs((await topOf(call)) - left)).toBeLessThan(2);
    expect(await page.locator('#conversation details:not([open])').count()).toBe(0);
    expect(await page.getAttribute('#expand', 'aria-pressed')).toBe('true');
  });

  test("Back and Forward take the keyboard's focus along", async () => {
    const page = await pageOf(LONG);
    await page.click('nav li:nth-child(2) a');
    await page.click('nav li:nth-child(5) a');
    await poll(() => focusedEntry(page)).toContain('Question 4');
    await page.goBack();
    await poll(() => focusedEntry(page)).toContain('Question 1');
    await page.goForward();
    await poll(() => focusedEntry(page)).toContain('Question 4');
  });

  test('Back gives the focus to the link of the text that was followed', async () => {
    const page = await open(SAMPLE, fix);
    await page.locator('.changed a').first().press('Enter');
    await expectInView(page.locator('.current .diff'));
    await page.goBack();
    await poll(() => page.locator('.changed a:focus').count()).toBe(1);
    expect(await page.locator('.current').count()).toBe(0);
  });

  test.each([0, 900])('Back after a pasted link returns to %i pixels from the top', async (scrolled) => {
    const page = await pageOf(LONG);
    await page.evaluate((by) => scrollBy(0, by), scrolled);
    await rest(page);
    const [first, last] = [page.locator('.prompt').first(), page.locator('.prompt').last()];
    const left = await topOf(first);
    await page.goto(`${page.url()}#${await last.getAttribute('id')}`);
    await expectInView(last);
    await page.goBack();
    await poll(() => topOf(first)).toBe(left);
    expect(await focusedEntry(page)).not.toContain('Question 5');
  });
});

describe('print', () => {
  /** The drawing commands of a PDF's pages, and whatever else it has compressed. */
  const streamsOf = (pdf) =>
    Array.from(pdf.toString('latin1').matchAll(/FlateDecode[^>]*>> stream\n([^]*?)\nendstream/g), ([, bytes]) =>
      inflateSync(Buffer.from(bytes, 'latin1')).toString('latin1'),
    ).join('\n');

  test.each([9, 30])('has all %i columns of a wide table', async (columns) => {
    const row = (cell) => `|${Array.from({ length: columns }, (_, at) => cell(at)).join('|')}|\n`;
    const table = row((at) => `measurement_number_${at}`) + row(() => '-') + row((at) => `1234567.${at}`);
    // A4 paper is this wide between Chromium's margins.
    const page = await pageOf([turn(0, 'Compare', table)], { viewport: { width: 718, height: 1000 } });
    await page.emulateMedia({ media: 'print' });
    const { x, width } = await page.locator('td').last().boundingBox();
    expect(x + width).toBeLessThanOrEqual(718);
  });

  test.each([
    ['session', () => open(SAMPLE, fix)],
    ['usage', () => openPage(['usage', '--from', monthOfWork()])],
  ])("has the colours of the %s page's legend, though backgrounds are off", async (_, openIt) => {
    const page = await openIt();
    // With the bars gone, only the legend can bring these colours.
    const inks = await page.evaluate(() => {
      const names = Array.from(document.querySelector('.legend').children, ({ className }) => className);
      const bars = names.flatMap((name) => document.querySelector(`rect.${name}`) ?? []);
      const fills = bars.map((bar) => getComputedStyle(bar).fill.match(/\d+/g).join());
      for (const other of document.querySelectorAll('svg, a, #conversation')) other.remove();
      return fills;
    });
    const drawn = Array.from(streamsOf(await page.pdf()).matchAll(/([\d.]+) ([\d.]+) ([\d.]+) rg/g), (colour) =>
      colour.slice(1).map((part) => Math.round(part * 255)),
    );
    expect(inks.length).toBeGreaterThan(1);
    expect(drawn.map(String)).toEqual(expect.arrayContaining(inks));
  });

  test.each([{}, NO_SCRIPTS])('has every image, also one that was never scrolled to: %j', async (options) => {
    const page = await pageOf(
      LONG.map((lines, at) => [...lines, picture(200 + at, 100, 30 * at)]),
      options,
    );
    // An image that waits for the printer to ask for it is sometimes too late.
    expect(await page.locator('img').evaluateAll((all) => all.filter(({ complete }) => complete).length)).toBe(6);
    expect((await page.pdf()).toString('latin1').match(/\/Subtype \/Image/g)).toHaveLength(6);
  });
});

describe('a tall screenshot', () => {
  const lines = [[picture(600, 3000, 128)]];
  const heightOf = async (page) => Math.round((await page.locator('img').boundingBox()).height / 100) * 100;

  test.each([{}, PHONE])('is enlarged by a click, and made small again by a key', async (options) => {
    const page = await pageOf(lines, options);
    expect(await heightOf(page)).toBe(500);
    await page.click('img');
    expect(await heightOf(page)).toBe(3000);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(page.viewportSize().width);
    await page.keyboard.press('Enter');
    expect(await heightOf(page)).toBe(500);
  });

  test('is legible on paper, and without scripts', async () => {
    const page = await pageOf(lines);
    await page.emulateMedia({ media: 'print' });
    expect([await heightOf(page), await heightOf(await pageOf(lines, NO_SCRIPTS))]).toEqual([3000, 3000]);
  });
});

describe('find', () => {
  test('on a phone, the outline makes way for the match', async () => {
    const page = await pageOf(LONG, PHONE);
    await page.tap('#menu');
    await page.fill('#find', 'Question 4');
    await expectFound(page, '1 of 1');
    await expectInView(page.locator('.prompt').nth(4));
    expect(await page.isVisible('nav')).toBe(false);
  });

  test('looks in the title and the facts, but not in the tips of the chart, which cannot be shown', async () => {
    const page = await open(makeHome({ one: { state: { title: 'Pear harvest' }, lanes: { main: LONG } } }), 'one');
    await page.keyboard.press('End');
    for (const [text, selector] of [
      ['harvest', 'h1'],
      ['coder-1', 'dl'],
    ]) {
      await page.fill('#find', text);
      await expectFound(page, '1 of 1');
      await expectInView(page.locator(selector));
    }
  });

  test("finds a command's words across its colour codes", async () => {
    const output = '\x1b[1;31mFAIL\x1b(B\x1b[m cart.test.js';
    const page = await pageOf([prompt('Test'), toolStep('a', 'Bash', { command: 'jest' }, output)]);
    await page.fill('#find', 'FAIL cart.test.js');
    await expectFound(page, '1 of 1');
    expect(await page.innerText('.output')).toBe('FAIL cart.test.js');
  });
});

test.each([{}, PHONE])('without scripts, no dead control is shown, and the outline works', async (options) => {
  const page = await pageOf(LONG, { ...options, ...NO_SCRIPTS });
  expect(await page.locator(':is(button, input):visible').count()).toBe(0);
  expect(await page.innerText('footer')).not.toContain('Keys');
  await page.click('nav li:nth-child(5) a');
  await poll(() => topOf(page.locator('.prompt').nth(4))).toBeLessThan(600);
  const usage = await openPage(['usage', '--from', SAMPLE], { ...options, ...NO_SCRIPTS });
  expect([await usage.isVisible('#theme'), await usage.isVisible('.bar a:first-child')]).toEqual([false, true]);
});

test('bold that ends in Chinese punctuation is bold, and a formula keeps its signs', async () => {
  const formula = String.raw`$a*b*c \le \{x_1\}$`;
  const page = await pageOf([turn(0, 'Q', `**先备份。**然后${formula}`)]);
  expect([await page.innerText('.prose strong'), await page.innerText('.prose')]).toEqual([
    '先备份。',
    `先备份。然后${formula}`,
  ]);
});
