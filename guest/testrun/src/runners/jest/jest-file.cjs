// Wraps jest-circus for one test file. Only here can the tests be seen before they run, and a test that
// `.only` hid be told from one that was skipped.
'use strict';
const { basename, dirname, join } = require('node:path');
const { isGeneratorFunction } = require('node:util').types;
const { judgeResult, watched } = require('./bodies.cjs');
const { Report, identity, failureText, ownFrames } = require('./report.cjs');
const { review } = require('./review.cjs');
const { PendingWork, activeWork, noteStray } = require('./strays.cjs');

const STATES = { passed: 'passed', failed: 'failed', pending: 'skipped', skipped: 'skipped', todo: 'skipped' };
const HABITS = { contextParameters: 0, cutsShort: true };
const testFiles = new Set();
const isTestFile = (path) => testFiles.has(path);
let isInFile = false;

// Between two files nothing catches an error. It ends the process, which no one minds of an idle worker.
process.on('uncaughtExceptionMonitor', (error) => {
  if (!isInFile) noteStray({ emit: Report.addendum }, error, { isTestFile });
});

function* testsIn(block, titles, isSkipped) {
  for (const child of block.children) {
    const path = [...titles, child.name];
    const isOff = isSkipped || child.mode === 'skip' || child.mode === 'todo';
    if (child.type === 'test') yield { test: child, titles: path, isHiddenByFocus: !isOff && child.mode !== 'only' };
    else yield* testsIn(child, path, isOff);
  }
}

// Tests may share their titles, so a key also says which of those it is.
function keyMaker() {
  const seen = new Map();
  return (titles) => {
    const path = JSON.stringify(titles);
    seen.set(path, (seen.get(path) ?? 0) + 1);
    return `${seen.get(path)}${path}`;
  };
}

// Jest's own timers come and go in this process, so only those of the sandbox are counted.
function workCounter(sandbox) {
  const timers = new Set();
  const keep = (timer) => (timer?.hasRef ? timers.add(timer) && timer : timer);
  for (const name of ['setTimeout', 'setInterval']) {
    sandbox[name] = new Proxy(sandbox[name], { apply: (start, self, given) => keep(Reflect.apply(start, self, given)) });
  }
  return () => {
    for (const timer of timers) if (timer._destroyed || !timer.hasRef()) timers.delete(timer);
    return timers.size + activeWork().filter((kind) => kind !== 'Timeout').length;
  };
}

class Observer {
  #byKey = new Map();
  #byTest = new Map();
  #strays = new Map();
  #hasFinished = false;

  constructor(file, work) {
    Object.assign(this, { file, work, report: Report.ofFile(file) });
    this.report.loaded(join(dirname(file), '__snapshots__', `${basename(file)}.snap`));
  }

  handle(event, state) {
    const { name, test, promise, error } = event;
    if (name === 'run_start') this.#announce(state);
    else if (name === 'run_finish') this.#hasFinished = true;
    else if (name === 'test_start') this.work?.enter(this.#byTest.get(test).place);
    else if (name === 'hook_failure' && test) this.#byTest.get(test).kind = 'INFRASTRUCTURE';
    else if (name === 'error') this.#strays.set(promise ?? error, error);
    else if (name === 'error_handled') this.#strays.delete(promise);
    else if (name === 'add_test' && this.#hasFinished && event.mode !== 'skip' && event.mode !== 'todo') {
      this.report.emit('problem', { code: 'DECLARED_LATE', id: identity(this.file, [event.testName]) });
    }
  }

  #announce({ rootDescribeBlock, hasFocusedTests }) {
    const { file, report } = this;
    const keyOf = keyMaker();
    for (const { test, titles, isHiddenByFocus } of testsIn(rootDescribeBlock, [], false)) {
      const frames = ownFrames(test.asyncError);
      for (const { path } of frames) if (path !== file) report.excuse(path);
      const place = { id: identity(file, titles), path: file, line: frames.find(({ path }) => path === file)?.line };
      const seen = { key: keyOf(titles), place, test };
      this.#byKey.set(seen.key, seen);
      this.#byTest.set(test, seen);
      report.emit('test', { key: seen.key, ...place });
      if (hasFocusedTests && isHiddenByFocus) report.emit('focus', { id: place.id });
      // Jest drives a generator function itself.
      if (typeof test.fn === 'function' && !isGeneratorFunction(test.fn)) test.fn = watched(test.fn, (result) => (seen.result = result));
    }
  }

  conclude({ testResults, testExecError }) {
    const { file, report } = this;
    const keyOf = keyMaker();
    for (const { ancestorTitles, title, invocations, status, failureMessages, duration } of testResults) {
      const key = keyOf([...ancestorTitles, title]);
      const { test, place, result, kind } = this.#byKey.get(key) ?? {};
      for (let attempt = 1; attempt < invocations; attempt += 1) report.emit('failed', { key });
      const event = status === 'passed' && test?.failing ? 'xfailed' : STATES[status];
      const text = status === 'todo' ? 'todo' : failureText(failureMessages[0]);
      if (event) report.emit(event, { key, text, kind, ms: duration ?? undefined });
      if (event === 'passed') judgeResult(report, result, place);
    }
    // Jest lays such an error at the door of a test, and forgets it if that test is over.
    if (!testExecError && testResults.every(({ status, invocations }) => status !== 'failed' && !(invocations > 1))) {
      for (const error of this.#strays.values()) noteStray(report, error, { isTestFile });
    }
    const tests = [...this.#byKey.values()].map(({ test, place }) => ({ title: test.name, line: place.line }));
    review(report, file, tests, HABITS);
    this.work?.noteForcedExit(report);
  }
}

module.exports = async function run(circus, globalConfig, config, environment, runtime, file, ...rest) {
  const work = globalConfig.forceExit ? new PendingWork({ path: file }, workCounter(environment.global)) : undefined;
  const observer = new Observer(file, work);
  const handle = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    observer.handle(event, state);
    return handle?.(event, state);
  };
  testFiles.add(file);
  isInFile = true;
  try {
    const result = await circus(globalConfig, config, environment, runtime, file, ...rest);
    observer.conclude(result);
    return result;
  } finally {
    isInFile = false;
    observer.report.end();
  }
};
