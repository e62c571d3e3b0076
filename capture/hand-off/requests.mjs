// Reads a request to a model: holds it to the rules of its API, and lists what it says in one form for all APIs.
import assert from 'node:assert/strict';

const IMAGE = /^data:image\/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/]+=*$/;

/** Items are `{role, text}`, `{image}`, `{call, input}` and `{result}`. */
class Items {
  all = [];
  #ids = new Set();
  #open = new Set();

  /** Every API wants a reply's calls answered before anyone speaks again. */
  speaks() {
    assert.deepEqual([...this.#open], [], 'calls have no result');
  }

  content(role, content) {
    for (const part of typeof content === 'string' ? [{ type: 'text', text: content }] : (content ?? [])) {
      if (/^(?:input_|output_)?text$/.test(part.type)) this.all.push({ role, text: part.text });
      else if (!/thinking$/.test(part.type)) this.#image(part);
    }
  }

  #image({ type, source, image_url: url }) {
    assert.match(type, /^(?:image|image_url|input_image)$/);
    const image = source ? `data:${source.media_type};base64,${source.data}` : (url.url ?? url);
    assert.ok(IMAGE.test(image), 'an image is not inline, or of a type that the API refuses');
    this.all.push({ image });
  }

  call(id, name, input) {
    assert.ok(!this.#ids.has(id), `the call ID ${id} repeats`);
    assert.match(name, /^[\w-]{1,64}$/);
    assert.equal(input?.constructor, Object, 'arguments are no object');
    this.#ids.add(id);
    this.#open.add(id);
    this.all.push({ call: name, input, id });
  }

  result(id, content) {
    assert.ok(this.#open.delete(id), `the result for ${id} answers no open call`);
    this.all.push({ result: this.all.filter(({ call }) => call).findIndex((call) => call.id === id) });
    this.content('tool', content);
  }
}

function anthropic({ messages }, items) {
  const turns = messages.filter(({ role }) => role !== 'system');
  assert.equal(turns[0].role, 'user');
  for (const [index, { role, content }] of turns.entries()) {
    assert.notEqual(role, turns[index - 1]?.role, 'roles do not alternate');
    assert.ok(content.length > 0, 'a message is empty');
    if (role === 'assistant') items.speaks();
    for (const block of typeof content === 'string' ? [{ type: 'text', text: content }] : content) {
      if (block.type === 'tool_use') items.call(block.id, block.name, block.input);
      else if (block.type === 'tool_result') items.result(block.tool_use_id, block.content);
      else {
        if (role === 'user') items.speaks();
        assert.notEqual(block.text?.trim(), '', 'a text is blank');
        items.content(role, [block]);
      }
    }
  }
}

function openai({ messages }, items) {
  for (const { role, content, tool_calls: calls = [], tool_call_id: answers } of messages) {
    if (role === 'tool') items.result(answers, content);
    else if (role !== 'system') {
      items.speaks();
      items.content(role, content);
    }
    for (const { id, function: called } of calls) items.call(id, called.name, JSON.parse(called.arguments));
  }
}

function responses({ input }, items) {
  for (const item of input) {
    if (item.type === 'function_call') items.call(item.call_id, item.name, JSON.parse(item.arguments));
    else if (item.type === 'function_call_output') items.result(item.call_id, item.output);
    else {
      assert.equal(item.type, 'message');
      items.speaks();
      const allowed = item.role === 'assistant' ? /^output_text$/ : /^input_(?:text|image)$/;
      for (const { type } of item.content) assert.match(type, allowed);
      if (item.role !== 'developer') items.content(item.role, item.content);
    }
  }
}

/** Throws if the API would refuse the request. */
export function itemsOf(protocol, request) {
  const items = new Items();
  ({ anthropic, openai, responses })[protocol](request, items);
  items.speaks();
  return items.all;
}
