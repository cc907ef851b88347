// Judges what a test's function gave back, since a wrapper hides what kind of function it is.
'use strict';
const { isGeneratorObject, isPromise } = require('node:util').types;

const { apply } = Reflect;
const { then } = Promise.prototype;

// Only the inspector tells a generator that has run to its end from one that nobody has started.
// Bun has none, and drives no generator.
function hasFinished(generator) {
  if (process.versions.bun) return false;
  const session = new (require('node:inspector').Session)();
  const ask = (method, parameters) => {
    let answer;
    session.post(method, parameters, (_, result) => (answer = result));
    return answer;
  };
  // Under Vitest's vm pools this file has a global object of its own, which the inspector does not look in.
  const global = require('node:vm').runInThisContext('globalThis');
  global.probateGenerator = generator;
  session.connect();
  const { objectId } = ask('Runtime.evaluate', { expression: 'probateGenerator' }).result;
  const { internalProperties } = ask('Runtime.getProperties', { objectId, ownProperties: true });
  session.disconnect();
  delete global.probateGenerator;
  return internalProperties.some(({ name, value }) => name === '[[GeneratorState]]' && value.value === 'closed');
}

// The runner gets the very same value. A promise that it would not wait for must stay unhandled.
function passOn(result, isAwaited, keep) {
  if (!isPromise(result)) keep(result);
  else if (isAwaited) apply(then, result, [keep, () => {}]);
  return result;
}

// A proxy keeps the length and the kind of `body`, by which runners and their plugins decide how to call it.
const watched = (body, keep) =>
  new Proxy(body, { apply: (_, self, given) => passOn(apply(body, self, given), body.length === 0, keep) });

// For a test that has passed. Whoever drives generators, as `co` does, has done so by now.
function judgeResult(report, result, { id, path, line }) {
  if (result === false) report.emit('suspect', { suspicion: 'RETURNED_FALSE', path, line, id });
  else if (isGeneratorObject(result) && !hasFinished(result)) report.emit('problem', { code: 'BODY_NOT_RUN', id });
}

module.exports = { passOn, watched, judgeResult };
