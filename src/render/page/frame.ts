// What every offline page begins and ends with. Its policy lets only our own style and script run, and lets nothing load.
import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { PRODUCER } from '../../base/version.js';
import { Markup, markup } from './markup.js';

function readAsset(name: string): { body: Markup; hash: Markup } {
  const source = readFileSync(new URL(name, import.meta.url), 'utf8').replaceAll('\r\n', '\n');
  return {
    body: new Markup(source),
    hash: new Markup(`'sha256-${createHash('sha256').update(source).digest('base64')}'`),
  };
}

export const THEME_BUTTON = markup`<button id="theme" type="button" aria-label="Switch between light and dark">◐</button>`;

/** `head` ends before the body's tag, and `end` closes the body. `ownScripts` run after the one that all pages have. */
export function pageFrame(title: string, ownScripts: string[] = []): { head: Markup; end: Markup } {
  const style = readAsset('page.css');
  const scripts = ['common', ...ownScripts].map((name) => readAsset(`browser/${name}.js`));
  return {
    head: markup`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src ${style.hash}; script-src ${new Markup(scripts.map(({ hash }) => hash.source).join(' '))}; base-uri 'none'; form-action 'none'">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="generator" content="${PRODUCER}">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>${style.body}</style>
</head>`,
    end: markup`${scripts.map(({ body }) => markup`<script type="module">${body}</script>\n`)}</body>
</html>
`,
  };
}
