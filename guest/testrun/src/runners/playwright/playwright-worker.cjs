// Required into each of Playwright's workers, to see what the tests' functions return.
'use strict';
const { judgeResult } = require('./bodies.cjs');
const { runningPackage, stopSpreading } = require('./hooks.cjs');
const { Report, identity } = require('./report.cjs');
const { watchDeclarations } = require('./playwright-tests.cjs');

const report = { emit: Report.addendum };

function watch(test) {
  const body = test.fn;
  if (typeof body !== 'function') return;
  const place = { id: identity(test._requireFile, test.titlePath().slice(1)), path: test.location.file, line: test.location.line };
  // Playwright reads the names of a test's fixtures from its text.
  test.fn = Object.assign(async (...given) => judgeResult(report, await body(...given), place), { toString: () => String(body) });
}

// The worker has loaded its own modules by the time that it is sent its first tests.
function onMessage() {
  if (watchDeclarations(watch)) process.off('message', onMessage);
}

stopSpreading(__filename);
if (runningPackage().name === 'playwright') process.on('message', onMessage);
