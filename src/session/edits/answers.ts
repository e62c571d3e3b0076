// A prompt such as "yes, go ahead" says nothing without the reply that it answers.

const LONGEST_ANSWER = 80;
const ASSENT =
  /^(?:(?:y|yes|yeah|yep|ok|okay|sure|please do|go|do (?:it|that|so|both)|proceed|continue|sounds good|looks good|lgtm|agreed|approved|option|\d+)\b|好|是|对|行|嗯|可以|继续|同意|开始)/i;

/** Whether a prompt is short, and either agrees or follows a question. */
export const isAnswer = (prompt: string, reply: string): boolean =>
  prompt.length <= LONGEST_ANSWER &&
  (ASSENT.test(prompt.trim()) || /[?？][^\n]{0,80}$/.test(reply.trimEnd().slice(-200)));
