const CODES = {
  bold: { on: 1, off: 22 },
  dim: { on: 2, off: 22 },
  red: { on: 31, off: 39 },
  green: { on: 32, off: 39 },
  yellow: { on: 33, off: 39 },
  magenta: { on: 35, off: 39 },
  cyan: { on: 36, off: 39 },
} as const;

export type Paint = (style: keyof typeof CODES, text: string) => string;

export const painter = (color: boolean): Paint =>
  color ? (style, text) => text && `\x1b[${CODES[style].on}m${text}\x1b[${CODES[style].off}m` : (_style, text) => text;
