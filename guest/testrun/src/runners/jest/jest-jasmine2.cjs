// Ties the observer of one file to jest-jasmine2, which was Jest's test runner until version 26. It passes over a
// test that comes late, an error in `afterAll`, and one between two tests.
'use strict';
const { failureText, identity } = require('./report.cjs');
const { watchRejections } = require('./strays.cjs');

const strays = watchRejections(() => false);
process.on('uncaughtExceptionMonitor', (error) => strays.set(error, { error }));

function* nodesIn(node, titles = []) {
  yield { node, titles, isTest: !node.children };
  for (const child of node.children ?? []) yield* nodesIn(child, [...titles, child.description]);
}

// The next value that is given to `owner[name]` goes through `change`.
function onAssignment(owner, name, change) {
  const before = owner[name];
  const set = (value) => Object.defineProperty(owner, name, { value: change(value), writable: true });
  Object.defineProperty(owner, name, { configurable: true, enumerable: true, get: () => before, set });
}

function observe(observer, env) {
  const tests = new Map();
  const isOff = (test) => test.disabled || test.markedPending || test.markedTodo;
  // Jest replaces these by functions that take promises.
  for (const name of ['it', 'fit']) {
    onAssignment(env, name, (declare) => (title, body, ...rest) => {
      const test = declare.call(env, title, observer.watch(body, () => test), ...rest);
      return test;
    });
  }
  env.addReporter({
    jasmineStarted() {
      for (const { node, titles } of [...nodesIn(env.topSuite())].filter(({ isTest }) => isTest)) {
        tests.set(node.id, node);
        observer.announce(node, titles, node.initError);
      }
    },
    specStarted: ({ id }) => observer.start(tests.get(id)),
    specDone: ({ id, status }) => void (status === 'disabled' && tests.has(id) && !isOff(tests.get(id)) && observer.noteFocus(tests.get(id))),
  });
  return () => {
    for (const { node, titles, isTest } of nodesIn(env.topSuite())) {
      if (isTest && !tests.has(node.id) && !isOff(node)) observer.noteLate(titles);
      for (const failure of isTest ? [] : node.result.failedExpectations) {
        observer.report.emit('error', { id: identity(observer.file, titles), text: failureText(failure) });
      }
    }
    for (const [source, { error }] of strays) observer.strays.set(source, error);
  };
}

module.exports = function attach(observer, environment) {
  let finish;
  strays.clear();
  onAssignment(environment.global, 'jasmine', (jasmine) => {
    finish = observe(observer, jasmine.getEnv());
    return jasmine;
  });
  return () => finish();
};
