// The codes with which a command colours its output.

/**
 * Matches one code, given a pattern for the escape character. `tput` puts a choice of character set before its reset.
 * Redaction looks for secrets under just these codes, so a view must take out no others: that could join one up.
 */
const colourCode = (escape: string): RegExp =>
  new RegExp(String.raw`(?:${escape})(?:\(B(?:${escape}))?\[[\d;:]{0,40}[mK]`, 'g');

/** A code as it is, or as JSON spells it. */
export const ANY_COLOUR_CODE = colourCode(String.raw`\x1b|\\u001[bB]`);
const COLOUR_CODE = colourCode(String.raw`\x1b`);

/** Use it once on a text, as redaction does. What is left of a code around a code is then still shown as symbols. */
export const withoutColours = (text: string): string => (text.includes('\x1b') ? text.replace(COLOUR_CODE, '') : text);
