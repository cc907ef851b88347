// Preloaded into `node --test`, and by it into each test file's process. A reporter that is named by a flag would
// take the place of Node's usual one, and would not see what a test returns, or which tests `only` hid.
'use strict';
const { createHook } = require('node:async_hooks');
const { isMainThread } = require('node:worker_threads');

// Node makes each test an async resource, which is the one way to reach its class. `visit` gets the class's
// prototype, and the first test while it is still being made.
function onFirstTest(visit) {
  const hook = createHook({
    init(_id, type, _trigger, test) {
      if (type !== 'Test') return;
      hook.disable();
      let prototype = test;
      while (prototype && !Object.hasOwn(prototype, 'createSubtest')) prototype = Object.getPrototypeOf(prototype);
      visit(prototype, test);
    },
  }).enable();
}

if (isMainThread && process.execArgv.includes('--test')) {
  process.env.PROBATE_NODE_TEST = 'file';
  require('./node-test-run.cjs')(onFirstTest);
} else if (isMainThread && process.env.PROBATE_NODE_TEST) {
  // A process that a test starts is not a test file.
  delete process.env.PROBATE_NODE_TEST;
  process.execArgv = process.execArgv.filter((flag) => !flag.endsWith('/node-test.cjs'));
  require('./node-test-file.cjs').observeFile(onFirstTest);
}
