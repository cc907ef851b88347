// Looks on in the process that runs the tests. Node emits 'beforeExit' only when a process has nothing left
// to do, so a file that calls process.exit() leaves a report without an end.
'use strict';
const { judgeResult, passOn } = require('./bodies.cjs');
const { checkCopies } = require('./copies.cjs');
const { Report, identity } = require('./report.cjs');
const { review } = require('./review.cjs');
const { PendingWork, noteStray, watchRejections } = require('./strays.cjs');

const { apply } = Reflect;
const isForced = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? '').split(' ')].includes('--test-force-exit');

const titlesOf = (test) => (test.parent ? [...titlesOf(test.parent), test.name] : []);
const rootOf = (test) => (test.parent ? rootOf(test.parent) : test);
const placeOf = (test) => ({ id: identity(test.loc?.file, titlesOf(test)), path: test.loc?.file, line: test.loc?.line });
const isDeselected = (test) => test.filteredByName || test.filteredByTag;
const testsIn = (test) => test.subtests.flatMap((child) => [child, ...testsIn(child)]);

class Bodies {
  #results = new Map();
  #work;
  #strays;

  constructor(file) {
    if (!isForced) return;
    this.#work = new PendingWork({ path: file });
    // Node keeps a late error for a last word, which a forced exit cuts off.
    this.#strays = watchRejections(() => true);
    process.on('uncaughtExceptionMonitor', (error) => this.#strays.set(error, { error }));
  }

  watch(prototype) {
    const bodies = this;
    const { runInAsyncScope } = prototype;
    prototype.runInAsyncScope = function (...given) {
      const call = () => apply(runInAsyncScope, this, given);
      // Suites, hooks and files are of classes that derive from it.
      if (!this.parent || this.constructor.name !== 'Test') return call();
      bodies.#work?.enter(placeOf(this));
      return passOn(call(), true, (result) => result !== undefined && bodies.#results.set(this, result));
    };
  }

  conclude(report, root, files) {
    for (const [test, result] of this.#results) {
      if (test.passed && !test.skipped && !test.isTodo && !test.error) judgeResult(report, result, placeOf(test));
    }
    const tests = root ? testsIn(root) : [];
    // From Node 22 on, a test that is filtered out is in no event.
    const hidden = tests.filter(({ filtered, skipped }) => filtered && !skipped);
    for (const test of hidden.filter((it) => !isDeselected(it))) report.emit('focus', { id: placeOf(test).id });
    report.emit('deselected', { count: hidden.filter(isDeselected).length });
    const given = tests.map(({ name, loc }) => ({ title: name, line: loc?.line }));
    for (const file of files) review(report, file, given, { contextParameters: 1, cutsShort: isForced });
    for (const file of files) report.loaded(`${file}.snapshot`);
    checkCopies(report, files);
    if (isForced) this.#noteCutOff(report, tests);
  }

  #noteCutOff(report, tests) {
    this.#work.noteForcedExit(report);
    // The exit may come before Node has looked for rejections at all.
    process.on('unhandledRejection', () => {});
    process._tickCallback();
    const counted = new Set(tests.map(({ error }) => error?.cause));
    for (const { error } of this.#strays.values()) if (!counted.has(error)) noteStray(report, error, { isExpected: true });
  }
}

function observeFile(onFirstTest) {
  const file = process.argv[1];
  const report = Report.ofFile(file);
  const bodies = new Bodies(file);
  let first;
  let hasDrained = false;
  onFirstTest((prototype, test) => {
    first = test;
    bodies.watch(prototype);
  });
  process.once('beforeExit', () => (hasDrained = true));
  process.prependListener('exit', () => {
    const root = first && rootOf(first);
    if (!hasDrained && !(isForced && root?.reported)) return;
    bodies.conclude(report, root, [file]);
    report.end();
  });
}

module.exports = { Bodies, observeFile, rootOf };
