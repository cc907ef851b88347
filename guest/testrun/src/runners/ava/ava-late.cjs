// Follows a worker past its tests. AVA keeps an assertion that comes after its test to itself, and looks for
// unhandled rejections only once, when the last test is done.
'use strict';
const { relative } = require('node:path');
const { around, framesHere } = require('./hooks.cjs');
const { Report, ROOT, failureText } = require('./report.cjs');
const { activeWork, noteStray, watchRejections } = require('./strays.cjs');

// By the time of the exit, nothing reaches the main process for certain.
const report = { emit: Report.addendum };

function watchAssertions(Test) {
  const [hadPassed, late] = [new WeakMap(), new Map()];
  around(Test.prototype, 'saveFirstError', (test, proceed, [error]) => {
    // AVA sets the duration as it takes the result.
    if (test.duration !== null && !hadPassed.has(test)) hadPassed.set(test, !test.assertError);
    if (hadPassed.get(test)) {
      const [place] = framesHere();
      const id = place ? `${relative(ROOT, place.path)}:${place.line}` : test.title;
      if (!late.get(id)?.failure) late.set(id, { place, failure: error?.name === 'AssertionError' && error });
    }
    return proceed();
  });
  return late;
}

// `fileOf` gives the worker's test file.
function watchAftermath(Test, fileOf) {
  const late = watchAssertions(Test);
  // One listener is AVA's own.
  const unhandled = watchRejections(() => process.listenerCount('unhandledRejection') > 1);
  process.on('exit', (status) => {
    const path = fileOf();
    if (status !== 0 || !path) return;
    for (const [id, { place, failure }] of late) {
      if (failure) report.emit('problem', { code: 'ASSERTION_LOST', id, text: failureText(failure.message || `${failure.assertion} failed after its test had ended`) });
      else if (place) report.emit('suspect', { suspicion: 'MISSING_AWAIT', ...place, id: 'an assertion came after its test had ended' });
    }
    for (const { error, isExpected } of unhandled.values()) {
      if (error?.name !== 'TestFailure') noteStray(report, error, { isExpected, isTestFile: (it) => it === path });
    }
    // A completion handler has ended the worker.
    if (activeWork().some((kind) => kind !== 'MessagePort')) report.emit('suspect', { suspicion: 'FORCED_EXIT', path });
  });
}

module.exports = { watchAftermath };
