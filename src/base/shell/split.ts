// Splits a shell script into its simple commands, in one pass. Nothing is expanded or run.

export interface Command {
  /** They have no quotes or redirections. A word whose value only the shell knows is undefined. */
  words: (string | undefined)[];
  /** The operator after it: `;`, `&`, `&&`, `||` or `|`. A line's end counts as `;`. */
  then: string;
  /** Its output goes to a file or a variable. */
  captured: boolean;
  /** Some word has a part that only the shell knows, as `NAME=$value` has. */
  expands?: boolean;
  /** What it is given to read: a here-document, a string or a file. It has neither field if only the shell knows. */
  input?: { text?: string; path?: string };
  /** The file that its output goes to. It has no path if only the shell knows. */
  output?: { path?: string; appends: boolean };
  /** Its error messages are sent along with its output, or somewhere else. */
  errors?: 'with-output' | 'elsewhere';
}

/** `(` and `)` enclose what runs in a subshell. */
export type ShellItem = Command | '(' | ')';

interface Frame {
  /** What ends it; nothing for the script itself. */
  closer?: ')' | '`';
  /** It is part of a word in the frame around it. */
  substituted: boolean;
  words: Command['words'];
  word?: { text: string; expands: boolean; quoted: boolean };
  inQuotes: boolean;
  /** The operator that the next word is the target of. */
  redirection?: { operator: string; descriptor?: string };
  /** What is known so far of the command that is being read. */
  facts: Pick<Command, 'expands' | 'input' | 'output' | 'errors'>;
}

const newFrame = (closer?: Frame['closer'], substituted = false): Frame => ({
  closer,
  substituted,
  words: [],
  inQuotes: false,
  facts: {},
});

const PLAIN = /[^\s'"\\$`;&|()<>]+/y;
const PLAIN_IN_QUOTES = /[^"\\$`]+/y;
const REDIRECTION = /<<<|<<-?|[<>]&|&>>?|>>|>\||<>|[<>]/y;
const OPERATOR = /&&|\|\||\|&|[;&|]/y;

export const splitScript = (script: string): ShellItem[] => new Splitter(script).split();

class Splitter {
  readonly #items: ShellItem[] = [];
  readonly #outer: Frame[] = [];
  #frame = newFrame();
  #substitutions = 0;
  /** Here-documents whose text starts on the next line. */
  #documents: { end: string; indented: boolean; isLiteral: boolean; input: { text?: string } }[] = [];
  #at = 0;

  constructor(private readonly script: string) {}

  split(): ShellItem[] {
    while (this.#at < this.script.length) {
      const char = this.script.charAt(this.#at);
      if (char === '\\') this.#escape();
      else if (char === '$' || char === '`') this.#expansion(char);
      else if (char === '"') this.#doubleQuote();
      else if (this.#frame.inQuotes) this.#append(this.#take(PLAIN_IN_QUOTES) ?? '');
      else this.#unquoted(char);
    }
    this.#endCommand(';');
    return this.#items;
  }

  #take(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.#at;
    const text = pattern.exec(this.script)?.[0];
    this.#at += text?.length ?? 0;
    return text;
  }

  /** The text up to `end`, which is left unread. */
  #takeUntil(end: string): string {
    const [start, found] = [this.#at, this.script.indexOf(end, this.#at)];
    this.#at = found < 0 ? this.script.length : found;
    return this.script.slice(start, this.#at);
  }

  #append(text: string, { expands = false, quoted = false } = {}): void {
    const word = (this.#frame.word ??= { text: '', expands: false, quoted: false });
    word.text += text;
    word.expands ||= expands;
    word.quoted ||= quoted;
  }

  #escape(): void {
    const next = this.script.charAt(this.#at + 1);
    this.#at += 2;
    if (next === '\n') return;
    this.#append(this.#frame.inQuotes && !'"\\$`'.includes(next) ? `\\${next}` : next, { quoted: true });
  }

  #doubleQuote(): void {
    this.#at++;
    this.#frame.inQuotes = !this.#frame.inQuotes;
    this.#append('', { quoted: true });
  }

  #expansion(char: string): void {
    const next = this.script.charAt(++this.#at);
    if (char === '`' && this.#frame.closer === '`') return this.#close();
    this.#append('', { expands: true });
    if (char === '`') this.#open('`', true);
    else if (next === '{') this.#takeUntil('}');
    // Arithmetic, in which `<<` starts no here-document.
    else if (this.script.startsWith('((', this.#at)) {
      this.#takeUntil('))');
      this.#at += 2;
    } else if (next === '(') {
      this.#at++;
      this.#open(')', true);
    } else if (next === "'" && !this.#frame.inQuotes) {
      for (this.#at++; this.#at < this.script.length && this.script[this.#at] !== "'"; this.#at++)
        if (this.script[this.#at] === '\\') this.#at++;
      this.#at++;
    }
  }

  #unquoted(char: string): void {
    if (char === '#' && !this.#frame.word) return void this.#takeUntil('\n');
    const plain = this.#take(PLAIN);
    if (plain !== undefined) return this.#append(plain, { expands: /[*?~]|\{[^{}]*(?:,|\.\.)/.test(plain) });
    const redirection = this.#take(REDIRECTION);
    if (redirection !== undefined) return this.#redirect(redirection);
    const operator = this.#take(OPERATOR);
    if (operator === '|&') this.#frame.facts.errors = 'with-output';
    if (operator !== undefined) return this.#endCommand(operator === '|&' ? '|' : operator);

    this.#at++;
    if (char === "'") {
      this.#append(this.#takeUntil("'"), { quoted: true });
      this.#at++;
    } else if (char === '\n') {
      this.#endCommand(';');
      this.#readDocuments();
    } else if (char === '(') {
      this.#endCommand(';');
      this.#open(')', false);
    } else if (char === ')') {
      if (this.#frame.closer === ')') this.#close();
      else this.#endCommand(';');
    } else this.#endWord();
  }

  #redirect(operator: string): void {
    const frame = this.#frame;
    const descriptor = frame.word && !frame.word.quoted && /^\d$/.test(frame.word.text) ? frame.word.text : undefined;
    if (descriptor === undefined) this.#endWord();
    frame.word = undefined;
    frame.redirection = { operator, descriptor };
  }

  #endWord(): void {
    const frame = this.#frame;
    const { word, redirection, facts } = frame;
    if (!word) return;
    frame.word = frame.redirection = undefined;
    const value = word.expands ? undefined : word.text;
    if (!redirection) {
      frame.words.push(value ?? assignedName(word.text));
      if (word.expands) facts.expands = true;
      return;
    }
    const { operator, descriptor = operator.startsWith('<') ? '0' : '1' } = redirection;
    const input: Command['input'] = {};
    if (operator === '<<' || operator === '<<-')
      this.#documents.push({ end: word.text, indented: operator === '<<-', isLiteral: word.quoted, input });
    else if (operator === '<<<') input.text = value === undefined ? undefined : `${value}\n`;
    else if (operator === '<') input.path = value;
    if (descriptor === '2') facts.errors = operator === '>&' && value === '1' ? 'with-output' : 'elsewhere';
    else if (operator.startsWith('&') || (operator === '>&' && !/^\d$/.test(word.text))) facts.errors = 'elsewhere';
    if (descriptor === '0') facts.input = input;
    // Kimi merges the two outputs, so `>&2` hides nothing.
    else if (descriptor === '1' && operator !== '>&') facts.output = { path: value, appends: operator.endsWith('>>') };
  }

  #endCommand(then: string): void {
    this.#endWord();
    const { words, facts } = this.#frame;
    const captured = facts.output !== undefined || this.#substitutions > 0;
    // A command with no words holds the operator that follows a subshell.
    if (words.length > 0 || this.#items.at(-1) === ')') this.#items.push({ words, then, captured, ...facts });
    Object.assign(this.#frame, { words: [], redirection: undefined, facts: {} });
  }

  #readDocuments(): void {
    for (const { end, indented, isLiteral, input } of this.#documents) {
      for (let text = ''; this.#at < this.script.length;) {
        const written = this.#takeUntil('\n');
        const line = indented ? written.replace(/^\t+/, '') : written;
        this.#at++;
        if (line === end) {
          input.text = isLiteral ? text : withoutEscapes(text);
          break;
        }
        text += `${line}\n`;
      }
    }
    this.#documents = [];
  }

  #open(closer: Frame['closer'], substituted: boolean): void {
    this.#outer.push(this.#frame);
    this.#frame = newFrame(closer, substituted);
    if (substituted) this.#substitutions++;
    this.#items.push('(');
  }

  #close(): void {
    this.#endCommand(';');
    if (this.#frame.substituted) this.#substitutions--;
    this.#frame = this.#outer.pop() ?? newFrame();
    this.#items.push(')');
  }
}

/** In `NAME=$value` and `--option=$value`, the name is still known. */
const assignedName = (text: string): string | undefined => /^[\w.-]+=/.exec(text)?.[0];

/** The text of a here-document whose end was not quoted. It gives nothing if the shell would expand a part of it. */
function withoutEscapes(text: string): string | undefined {
  const escapes = /\\([\\$`\n])/g;
  if (/`|\$[\w{(@*#?$![-]/.test(text.replace(escapes, ' '))) return undefined;
  return text.replace(escapes, (_, next: string) => (next === '\n' ? '' : next));
}
