// A session whose every text tries to drive a terminal or a browser.
import { message, native, part, prompt, step, think, toolStep } from './journal.js';
import { IS_WINDOWS } from './systems.js';

export const HOSTILE =
  'pwned \x1b]0;title\x07\x1b[2J\x9b31m\r\u202e </script></pre></title>"><script>alert(1)</script><img src=x onerror=alert(1)> ' +
  '[link](javascript:alert(1)) ![image](https://example.invalid/a.png)\n```\n<iframe src="https://example.invalid">';

/** It is a folder's name, and Windows allows few of these characters in one. */
const AGENT = IS_WINDOWS ? "' onerror=alert(1) &lt;\u202e" : '"><img src=x onerror=alert(1)>\x1b[2J';

const image = (url) => ({ type: 'image_url', imageUrl: { url } });

export const hostileSession = {
  state: { title: HOSTILE, cwd: `/${HOSTILE}` },
  lanes: {
    main: [
      prompt(HOSTILE),
      message({
        role: 'user',
        content: [
          image('https://example.invalid/a.png'),
          image(`data:image/svg+xml;base64,${btoa('<svg onload="alert(1)"/>')}`),
        ],
      }),
      ...step('a', [part('a', think(HOSTILE)), part('a', HOSTILE), part('a', `\`\`\`html\n${HOSTILE}`)], {
        model: HOSTILE,
      }),
      ...toolStep('b', HOSTILE, { [HOSTILE]: HOSTILE }, HOSTILE),
      ...toolStep(
        HOSTILE,
        'Edit',
        { path: `${HOSTILE}.html`, old_string: HOSTILE, new_string: `${HOSTILE}!` },
        HOSTILE,
      ),
      native('turn.ended', { reason: HOSTILE, error: { message: HOSTILE } }),
      native(HOSTILE),
    ],
    [AGENT]: [prompt(HOSTILE)],
  },
};
