// How the HTML page of a very large session opens and scrolls, beside that of a small one.
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { launch } from '../checks/browser.js';
import { SAMPLE, write } from '../test/support/files.js';
import { journal } from '../test/support/journal.js';
import { largeSession } from '../test/support/large.js';
import { kimiAsr, remove, WORK } from './measure.mjs';

/** Runs in the browser: the time of each frame while the page scrolls down and up at 6,000 pixels a second. */
async function frameTimes() {
  const frame = () => new Promise(globalThis.requestAnimationFrame);
  const times = [];
  for (let last = await frame(); times.length < 300;) {
    globalThis.scrollBy(0, times.length < 200 ? 100 : -100);
    const now = await frame();
    times.push(now - last);
    last = now;
  }
  return times.sort((a, b) => a - b);
}

export async function page() {
  const [large, file] = [join(WORK, 'large'), join(WORK, 'page.html')];
  write(join(large, 'state.json'), '{}');
  for (const [agent, lines] of Object.entries(largeSession().lanes))
    write(join(large, 'agents', agent, 'wire.jsonl'), journal(lines));

  const browser = await launch();
  await (await browser.newPage()).goto('about:blank');
  console.log(
    '\nThe HTML page in Chromium\n\n| Session | Opens in | Median frame | Slowest 5% | Slowest 5% × the sample |',
  );
  console.log('|---|--:|--:|--:|--:|');
  let base;
  for (const [name, from, expand] of [
    ['the sample', SAMPLE],
    ['2,000 calls, 100 subagents', large],
    ['the same, all unfolded', large, true],
  ]) {
    kimiAsr('show', 'last', '--from', from, '-o', file);
    const tab = await browser.newPage({ offline: true });
    const started = performance.now();
    await tab.goto(pathToFileURL(file).href);
    if (expand) await tab.click('#expand');
    await tab.evaluate(() => new Promise(globalThis.requestAnimationFrame));
    const seconds = (performance.now() - started) / 1000;
    const times = await tab.evaluate(frameTimes);
    const [median, slow] = [0.5, 0.95].map((share) => times[share * times.length]);
    base ??= slow;
    const cells = [
      `${seconds.toFixed(2)} s`,
      `${median.toFixed(0)} ms`,
      `${slow.toFixed(0)} ms`,
      (slow / base).toFixed(2),
    ];
    console.log(`| ${name} | ${cells.join(' | ')} |`);
    await tab.close();
  }
  await browser.close();
  [large, file].forEach(remove);
}
