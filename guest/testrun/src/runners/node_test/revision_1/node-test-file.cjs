// Preloaded into each test file's process. Node emits 'beforeExit' only when a process has nothing left
// to do, so a file that calls process.exit() leaves a report without an end.
'use strict';
const { isMainThread } = require('node:worker_threads');

if (isMainThread && process.env.NODE_TEST_CONTEXT) {
  const { Report } = require('./report.cjs');
  // A process that a test forks is not a test file.
  process.execArgv = process.execArgv.filter((flag) => !flag.endsWith('/node-test-file.cjs'));
  const report = new Report(`file-${process.pid}-${Date.now()}`, { file: process.argv[1] });
  process.once('beforeExit', () => report.end());
}
