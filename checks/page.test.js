import { describe, expect, test } from 'vitest';
import { fixture, readJson, SAMPLE } from '../test/support/files.js';
import { makeHome } from '../test/support/home.js';
import { hostileSession } from '../test/support/hostile.js';
import { part, prompt, step, toolStep } from '../test/support/journal.js';
import { largeSession } from '../test/support/large.js';
import { monthOfWork } from '../test/support/month.js';
import { expectFound, expectInView, open, openPage, PHONE } from './pages.js';
import { CAPTURES } from './shared.js';

const truth = readJson(`${SAMPLE}/truth.json`);
const sample = (options, hash) => open(SAMPLE, truth.sessions.fix, options, hash);

describe('content', () => {
  test('the outline has the prompts, the tree the agents, and the chart a bar for each request', async () => {
    const page = await sample();
    const prompts = truth.actions.filter(({ kind, session }) => kind === 'prompt' && session === 'fix');
    const requests = truth.requests.filter(({ session }) => session === 'fix');
    expect(await page.locator('nav ol li:not(.compaction)').allTextContents()).toEqual(prompts.map(({ text }) => text));
    expect(await page.locator('nav ul a').count()).toBe(new Set(requests.map(({ agent }) => agent)).size);
    expect(await page.locator('.chart svg a').count()).toBe(requests.length);
  });

  test('the chart and the outline mark each compaction', async () => {
    const home = `${CAPTURES}/2.1.0/compaction`;
    const { requests } = readJson(`${home}/truth.json`);
    const page = await open(home, 'last');
    const { length } = requests.filter(({ purpose, outcome }) => purpose === 'compaction' && outcome === 'completed');
    expect(await page.locator('.chart line.compaction').count()).toBe(length);
    expect(await page.locator('nav .compaction').count()).toBe(length);
  });

  test('Markdown is rendered, and code is highlighted', async () => {
    const reply = '**bold**\n\n| a |\n|--:|\n| 1 |\n\n```js\nconst x = 1;\n```';
    const page = await open(makeHome({ one: [prompt('Q'), ...step('a', [part('a', reply)])] }), 'one');
    expect(await page.locator('.prose :is(strong, td, .hljs-keyword)').allTextContents()).toEqual([
      'bold',
      '1',
      'const',
    ]);
  });

  test('a diff is open, and tool output is folded until it is asked for', async () => {
    const page = await sample();
    expect(await page.locator('.diff ins').first().isVisible()).toBe(true);
    const read = page.locator('#conversation > .tool', { hasText: 'Read' }).first();
    expect(await read.locator('.output').isVisible()).toBe(false);
    await read.locator('summary').click();
    expect(await read.locator('.output').isVisible()).toBe(true);
    await page.click('#expand');
    expect(await page.locator('details:not([open])').count()).toBe(0);
  });

  test('images are shown', async () => {
    const home = fixture('captures/2.1.0/media');
    const page = await open(home, Object.values(readJson(`${home}/truth.json`).sessions)[0]);
    await page.click('#expand');
    const images = await page.locator('img').all();
    expect(images.length).toBeGreaterThan(1);
    for (const image of images) {
      await image.scrollIntoViewIfNeeded();
      await expect.poll(() => image.evaluate(({ naturalWidth }) => naturalWidth)).toBeGreaterThan(0);
    }
  });

  test('nothing from a journal runs or loads', async () => {
    const page = await open(makeHome({ one: hostileSession }), 'one');
    await page.click('#expand');
    await page.keyboard.press('End');
    expect(await page.locator('script').count()).toBe(2);
    expect(
      await page.locator('iframe, img, [onerror], [onload], a:not([href^="#"], [href^="https:"], svg a)').count(),
    ).toBe(0);
    expect(await page.textContent('#conversation')).toContain('<script>alert(1)</script>');
  });

  test('a prompt is shown as typed, a long command wraps, and Write is a diff', async () => {
    const typed = 'Fix __init__.py, *.log and *.tmp in C:\\new\\_old\n\n    if x:\n\t- y';
    const command = `echo ${'word '.repeat(22)}end`;
    const steps = [
      toolStep('a', 'Bash', { command }, ''),
      toolStep('b', 'Write', { path: 'a.txt', content: 'one\n' }, 'Wrote'),
    ];
    const page = await open(makeHome({ one: [prompt(typed), ...steps] }), 'one', PHONE);
    expect(await page.innerText('.prompt .typed')).toBe(typed);
    const headline = page.locator('.tool summary code').first();
    expect(await headline.evaluate((code) => [code.innerText, code.scrollWidth <= code.clientWidth])).toEqual([
      command,
      true,
    ]);
    expect(await page.locator('.diff ins').allTextContents()).toEqual(['+one\n']);
  });

  test('the chart is in the order of the requests, and a subagent has its own totals', async () => {
    const requests = truth.requests.filter(({ session }) => session === 'fix');
    const bars = await (await sample()).locator('.chart title').allTextContents();
    expect(bars.map((title) => /^[\w-]+/.exec(title)[0] === 'main')).toEqual(
      requests.map(({ agent }) => agent === 'main'),
    );
    const page = await open(SAMPLE, `${truth.sessions.fix}/agent-0`);
    expect(await page.innerText('dl')).toContain(
      `over ${requests.filter(({ agent }) => agent !== 'main').length} requests`,
    );
  });

  test('the head names the model, the time zone and the changed files, which lead to their edits', async () => {
    const page = await sample();
    for (const fact of [truth.requests[0].requestModel, 'UTC']) expect(await page.innerText('dl')).toContain(fact);
    await page.click('.changed a:has-text("src/cart.js")');
    await expectInView(page.locator('.current .diff'));
    expect(await page.innerText('.current summary')).toContain('src/cart.js');
  });

  test('print is dark on white, with the folds open', async () => {
    const page = await sample({ colorScheme: 'dark' });
    await page.click('#theme');
    await page.click('#theme');
    await page.emulateMedia({ media: 'print' });
    const colors = await page.evaluate(() =>
      ['backgroundColor', 'color'].map((name) => getComputedStyle(document.body)[name]),
    );
    expect(colors.map((color) => /\d+/.exec(color)[0] > 128)).toEqual([true, false]);
    expect(
      await page.locator('.run .output pre').evaluateAll((all) => all.map((output) => output.checkVisibility())),
    ).toEqual([true]);
  });

  test('it reads without scripts', async () => {
    const page = await sample({ javaScriptEnabled: false });
    expect(await page.locator('.prompt').first().isVisible()).toBe(true);
  });
});

describe('getting about', () => {
  test("a record's link opens the folds around it", async () => {
    const first = await sample();
    const link = await first.locator('.run .tool .link').last().getAttribute('href');
    const page = await sample({}, link);
    await expectInView(page.locator(`[id="${link.slice(1)}"] .output`));
  });

  test('every link within the page leads to one element', async () => {
    const page = await sample();
    const [ids, targets] = await page.evaluate(() => [
      Array.from(document.querySelectorAll('[id]'), ({ id }) => id),
      Array.from(document.querySelectorAll('a[href^="#"]'), (link) => link.getAttribute('href').slice(1)),
    ]);
    expect(new Set(ids).size).toBe(ids.length);
    expect(ids).toEqual(expect.arrayContaining(targets));
  });

  test('the keyboard finds text, steps through matches and moves between prompts', async () => {
    const lines = ['税率 first', 'other', 'last 税率'].flatMap((text, index) => [
      prompt(text),
      ...step(`s${index}`, [part(`s${index}`, 'filler\n\n'.repeat(60))]),
    ]);
    const page = await open(makeHome({ one: lines }), 'one');
    const prompts = await page.locator('.prompt').all();
    await page.keyboard.press('Tab');
    expect(await page.textContent(':focus')).toBe('Skip to the conversation');

    await page.keyboard.press('/');
    await page.keyboard.insertText('税率');
    // The first prompt is the page's title too.
    await expectFound(page, '1 of 3');
    await page.keyboard.press('Shift+Enter');
    await expectFound(page, '3 of 3');
    await expectInView(prompts[2]);
    await page.keyboard.insertText('?');
    await expectFound(page, 'No match');

    await page.keyboard.press('Escape');
    await page.click('nav ol li:first-child a');
    await expectInView(prompts[0]);
    await page.keyboard.press('j');
    await expectInView(prompts[1]);
    await page.keyboard.press('k');
    await expectInView(prompts[0]);
  });

  describe('in a long session', () => {
    const long = () => {
      const turns = Array.from({ length: 6 }, (_, number) => [
        prompt(`Question ${number}`),
        ...step(`s${number}`, [part(`s${number}`, 'filler\n\n'.repeat(80))]),
      ]);
      return open(makeHome({ one: turns }), 'one');
    };
    const topOf = (locator) => locator.evaluate((element) => Math.round(element.getBoundingClientRect().top));
    const expectMarked = (page, text) => expect.poll(() => page.textContent('nav [aria-current]')).toBe(text);

    test('Back returns to where the reader was', async () => {
      const page = await long();
      const second = page.locator('.prompt').nth(1);
      await page.click('nav li:nth-child(2) a');
      await page.waitForTimeout(200);
      await page.mouse.move(700, 400);
      await page.mouse.wheel(0, 700);
      await expect.poll(() => topOf(second)).toBeLessThan(-600);
      const left = await topOf(second);
      await page.click('nav li:nth-child(5) a');
      await expectInView(page.locator('.prompt').nth(4));
      await page.goBack();
      await expect.poll(() => topOf(second)).toBe(left);
    });

    test('the outline follows a jump, and scrolling back into a turn', async () => {
      const page = await long();
      await page.click('nav li:nth-child(4) a');
      await expectMarked(page, 'Question 3');
      await page.waitForTimeout(200);
      await page.evaluate(() => scrollBy(0, -1000));
      await expectMarked(page, 'Question 2');
    });

    test('the keyboard goes on from what was found, and the skip link shows only with the focus', async () => {
      const page = await long();
      expect(await page.locator('.skip').boundingBox()).toMatchObject({ width: 1, height: 1 });
      await page.keyboard.press('Tab');
      expect((await page.locator('.skip').boundingBox()).width).toBeGreaterThan(100);
      await page.fill('#find', 'Question 4');
      await expectFound(page, '1 of 1');
      await page.keyboard.press('Escape');
      await page.keyboard.press('Tab');
      expect(await page.evaluate(() => document.activeElement.closest('.entry').textContent)).toContain('Question 4');
    });
  });

  test.each(['light', 'dark'])('it follows a %s system, and the button switches', async (colorScheme) => {
    const page = await sample({ colorScheme });
    const isDark = () => page.evaluate(() => /\d+/.exec(getComputedStyle(document.body).backgroundColor)[0] < 128);
    expect(await isDark()).toBe(colorScheme === 'dark');
    await page.click('#theme');
    expect(await isDark()).toBe(colorScheme !== 'dark');
  });

  test('on a phone nothing overflows, and the outline is a menu', async () => {
    const page = await sample(PHONE);
    await page.tap('#expand');
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
    expect(await page.isVisible('nav')).toBe(false);
    await page.tap('#menu');
    await page.tap('nav ol li:last-child a');
    expect(await page.isVisible('nav')).toBe(false);
    await expectInView(page.locator('#conversation > .prompt').last());
  });

  test("on a phone a long status does not squeeze a call's subject", async () => {
    const page = await open(`${CAPTURES}/2.1.0/swarm`, 'last', PHONE);
    const { width, height } = await page.locator('.tool summary code').first().boundingBox();
    expect(width).toBeGreaterThan(3 * height);
  });

  test('with 2,000 calls and 100 subagents only what is in view is laid out, and find reaches the last', async () => {
    const page = await open(makeHome({ one: largeSession() }), 'one');
    expect([await page.locator('.tool').count(), await page.locator('.run').count()]).toEqual([2000, 100]);
    await page.click('#expand');
    const laidOut = await page
      .locator('.tool > details')
      .evaluateAll((all) => all.filter((fold) => fold.checkVisibility({ contentVisibilityAuto: true })).length);
    expect(laidOut).toBeLessThan(100);
    await page.click('#expand');
    await page.fill('#find', 'end of child99-9');
    await expectFound(page, '1 of 1');
    await expectInView(page.locator('.run .tool .output').last());
  });
});

test("a session's chart marks its findings, and each leads to its call", async () => {
  const page = await open(fixture('planted/large-output'), 'last');
  expect(await page.locator('.chart line.finding').count()).toBe(2);
  await page.locator('.findings a').nth(1).press('Enter');
  await expectInView(page.locator('.entry.current', { hasText: 'cat test.log' }));
});

describe('the usage page', () => {
  const month = monthOfWork();
  const usagePage = (options, home = month) => openPage(['usage', '--from', home], options);
  const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

  test('has each chart, with its figures within reach of the keyboard', async () => {
    const page = await usagePage();
    expect(await page.locator('figcaption b').allTextContents()).toEqual([
      'Tokens by model',
      'Cost by model',
      'Tokens by project',
      'Cost by project',
      'Five-hour windows',
      'Cache share',
    ]);
    for (const key of ['Tab', 'Tab', 'Tab', 'Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
    expect(await page.locator('table:visible').count()).toBe(1);
    expect(await page.locator('.sessions > li').count()).toBe(10);
  });

  test('follows the dark theme, switches it, and prints light without its toolbar', async () => {
    const page = await usagePage({ colorScheme: 'dark' });
    const dark = await background(page);
    await page.click('#theme');
    const light = await background(page);
    await page.click('#theme');
    await page.emulateMedia({ media: 'print' });
    expect([dark === light, await background(page), await page.isVisible('.bar')]).toEqual([false, light, false]);
  });

  test('fits a phone, and keeps hostile text as text', async () => {
    const page = await usagePage(PHONE, makeHome({ one: hostileSession }, monthOfWork()));
    for (const summary of await page.locator('summary').all()) await summary.click();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(PHONE.viewport.width);
    expect(await page.locator('script').count()).toBe(1);
    expect(await page.locator('iframe, img, [onerror], a:not([href^="#"], svg a)').count()).toBe(0);
    expect(await page.textContent('main')).toContain('<script>alert(1)</script>');
  });
});
