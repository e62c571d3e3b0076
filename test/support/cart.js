// A file of functions that share their last lines, and the edits that add one.
import { edit, linesText } from './shop.js';

const block = (name) => [
  `export function ${name}(items) {`,
  `  const result = ${name}Of(items);`,
  '  return result;',
  '}',
  '',
];
export const [TOTAL, DISCOUNT, SHIPPING, REFUND] = ['totalPrice', 'applyDiscount', 'shippingCost', 'refundOrder'].map(
  block,
);
export const text = (...blocks) => linesText(...blocks.flat());
/** The expected credits of whole functions. */
export const by = (...prompts) => prompts.flatMap((prompt) => TOTAL.map(() => prompt));
export const insert = (added, above = TOTAL, path = 'cart.js') => edit(path, above[0], text(added) + above[0]);
