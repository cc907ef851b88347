// Gives each of Nightwatch's suites, which is a file in one environment, a report of its own.
'use strict';
const { relative } = require('node:path');
const { judgeResult, passOn } = require('./bodies.cjs');
const { around, framesHere } = require('./hooks.cjs');
const { Report, ROOT, failureText, identity } = require('./report.cjs');
const { review } = require('./review.cjs');

const { apply } = Reflect;
// By the context in which a file was loaded: the tests that it declared, and who reports them.
const declared = new WeakMap();
const observers = new WeakMap();

class Observer {
  #announced = new Set();
  #hasFailed = false;
  #hasEnded = false;

  constructor(file) {
    this.file = file;
    this.report = Report.ofFile(file);
  }

  #testNamed(title) {
    return declared.get(this.suite.context).find((test) => test.title === title);
  }

  #placeOf({ title, line }) {
    const { context, settings: { testEnv } } = this.suite;
    const id = identity(this.file, [context.testSuiteName, title].filter(Boolean));
    return { id: testEnv && testEnv !== 'default' ? `${id} [${testEnv}]` : id, path: this.file, line };
  }

  #keyOf(test) {
    const key = `test ${test.title}`;
    if (!this.#announced.has(key)) this.report.emit('test', { key, ...this.#placeOf(test) });
    this.#announced.add(key);
    return key;
  }

  // A suite that is tried again starts again.
  start(suite) {
    const { report } = this;
    const { context } = suite;
    const isAgain = Boolean(this.suite);
    // Without a test that failed, it was a hook.
    if (isAgain && !this.#hasFailed) for (const key of this.#announced) report.emit('failed', { key, kind: 'INFRASTRUCTURE' });
    [this.suite, this.#hasFailed] = [suite, false];
    observers.set(context, this);
    if (!declared.has(context)) declared.set(context, []);
    if (isAgain) return;
    const tests = declared.get(context);
    if (new Set(tests.map(({ title }) => title)).size < tests.length) {
      return report.emit('stopped', { id: `Nightwatch disabled ${relative(ROOT, this.file)}, in which two tests have one name` });
    }
    const queued = new Set(context.tests);
    for (const test of tests) {
      if (test.isSkipped || context.isDisabled()) report.emit('skipped', { key: this.#keyOf(test) });
      else if (queued.has(test.title)) this.#keyOf(test);
      else if (context.runOnly) report.emit('focus', { id: this.#placeOf(test).id });
      else report.emit('deselected', { count: 1 });
    }
  }

  // Nightwatch runs a test that is added while its suite still runs.
  added(test) {
    if (this.#hasEnded && !test.isSkipped) this.report.emit('problem', { code: 'DECLARED_LATE', id: this.#placeOf(test).id });
    else if (!test.isSkipped) this.#keyOf(test);
  }

  result() {
    const { reporter, testcase } = this.suite;
    const test = this.#testNamed(testcase.testName);
    const [key, { timeMs: ms, lastError }] = [this.#keyOf(test), reporter.testResults.currentTestResult];
    if (reporter.currentTestCasePassed) {
      this.report.emit('passed', { key, ms });
      return judgeResult(this.report, test.result, this.#placeOf(test));
    }
    this.#hasFailed ||= !this.suite.shouldRetryTestCase();
    this.report.emit('failed', { key, ms, text: failureText(lastError) });
  }

  end(habits, error) {
    const { report, suite } = this;
    if (!this.#hasFailed && (error || suite?.reporter.allTestsPassed === false)) {
      report.emit('error', { id: relative(ROOT, this.file), text: failureText(error ?? suite.reporter.testResults.lastError) });
    }
    // A disabled suite need not declare its tests.
    if (suite && !suite.context.isDisabled()) review(report, this.file, declared.get(suite.context), habits);
    this.#hasEnded = true;
    report.end();
  }
}

function watchSuites(library, { cutsShort }) {
  const [Runner, Suite, Context] = ['runner/test-runners/default', 'testsuite', 'testsuite/context'].map(library);
  const habits = { contextParameters: 1, cutsShort };
  let current;

  around(Context.prototype, 'addTestCase', (context, proceed, given) => {
    const [{ testName: title, testFn, skipTest }] = given;
    const test = { title, isSkipped: skipTest, line: framesHere().find(({ path }) => path === context.modulePath)?.line };
    const call = (body, self, words) => passOn(apply(body, self, words), true, (result) => (test.result = result));
    if (typeof testFn === 'function') given[0] = { ...given[0], testFn: new Proxy(testFn, { apply: call }) };
    proceed();
    if (!declared.has(context)) declared.set(context, []);
    declared.get(context).push(test);
    observers.get(context)?.added(test);
  });

  around(Runner.prototype, 'runTestSuite', async (_, proceed, [file]) => {
    current = new Observer(file);
    try {
      await proceed();
    } catch (error) {
      current.end(habits, error);
      throw error;
    }
    current.end(habits);
  });

  around(Suite.prototype, 'run', (suite, proceed) => {
    current?.start(suite);
    return proceed();
  });

  around(Suite.prototype, 'testCaseFinished', (suite, proceed) => {
    const result = proceed();
    if (suite.testcase) current?.result();
    return result;
  });
}

module.exports = { watchSuites };
