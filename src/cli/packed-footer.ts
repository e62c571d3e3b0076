// The build packs footer.ts into one script, with only the code that it needs.
import { runScript } from '../base/compiled-script.js';
import type * as Footer from './footer.js';

/** It lies the same way from this module as from the chunk that the module is packed into. */
export const FOOTER_SCRIPT = process
  .getBuiltinModule('node:url')
  .fileURLToPath(new URL('../cli/footer.cjs', import.meta.url));

export const printFooter: typeof Footer.printFooter = (flags) =>
  (runScript(FOOTER_SCRIPT) as typeof Footer).printFooter(flags);
