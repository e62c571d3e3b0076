// People often greet Kimi first, and Kimi then titles the session by that.
const ENGLISH = `hi+|hello+|hey+|hiya|howdy|yo|greetings|good (?:morning|afternoon|evening|day)|morning
  |how are you(?: doing| today)?|are you there|you there|what.?s up`;
const CHINESE = '[你您]好[啊呀吗]?|哈[喽啰罗]|嗨|嘿|喂|你?在[吗么]|在不在|早[安啊]?|(?:早上|上午|中午|下午|晚上)好';
const SIGNS = String.raw`[\s\p{P}\p{S}\ufe0f]*`;
const ONE = `(?:${ENGLISH.replace(/\n */g, '')}|${CHINESE})${SIGNS}(?:(?:there|kimi|again)${SIGNS})*`;
const GREETING = new RegExp(`^${SIGNS}(?:kimi${SIGNS})?(?:${ONE})+$`, 'iu');
const LONGEST = 40;

/** Whether a text is nothing but a greeting, in English or Chinese. */
export const isGreeting = (text: string): boolean => text.length <= LONGEST && GREETING.test(text);

/** The first that says more than a greeting, or else the first of all. */
export const firstAfterGreetings = <Item>(items: readonly Item[], textOf: (item: Item) => string): Item | undefined =>
  items.find((item) => !isGreeting(textOf(item))) ?? items[0];
