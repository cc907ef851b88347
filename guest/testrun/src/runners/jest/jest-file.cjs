// Wraps Jest's test runner for one file. Only here can the tests be seen before they run, and a test that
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

// A `test` is the runner's own object for one.
class Observer {
  // Errors that no test threw, each under its promise if it has one.
  strays = new Map();
  #byKey = new Map();
  #byTest = new Map();
  #keyOf = keyMaker();

  constructor(file, work) {
    Object.assign(this, { file, work, report: Report.ofFile(file) });
    this.report.loaded(join(dirname(file), '__snapshots__', `${basename(file)}.snap`));
  }

  // What is known of a test so far.
  of(test) {
    if (!this.#byTest.has(test)) this.#byTest.set(test, {});
    return this.#byTest.get(test);
  }

  // `declared` is an error that was made where the test was.
  announce(test, titles, declared) {
    const { file, report } = this;
    const frames = ownFrames(declared);
    for (const { path } of frames) if (path !== file) report.excuse(path);
    const place = { id: identity(file, titles), path: file, line: frames.find(({ path }) => path === file)?.line };
    const key = this.#keyOf(titles);
    this.#byKey.set(key, Object.assign(this.of(test), { place, title: titles.at(-1), isFailing: test.failing }));
    report.emit('test', { key, ...place });
  }

  // Jest drives a generator function itself.
  watch(body, testOf) {
    return typeof body === 'function' && !isGeneratorFunction(body) ? watched(body, (result) => (this.of(testOf()).result = result)) : body;
  }

  start(test) {
    this.work?.enter(this.of(test).place ?? { path: this.file });
  }

  noteFocus(test) {
    this.report.emit('focus', { id: this.of(test).place.id });
  }

  noteLate(titles) {
    this.report.emit('problem', { code: 'DECLARED_LATE', id: identity(this.file, titles) });
  }

  conclude({ testResults, testExecError }) {
    const { file, report } = this;
    const keyOf = keyMaker();
    for (const { ancestorTitles, title, invocations, status, failureMessages, duration } of testResults) {
      const key = keyOf([...ancestorTitles, title]);
      const { isFailing, place, result, kind } = this.#byKey.get(key) ?? {};
      for (let attempt = 1; attempt < invocations; attempt += 1) report.emit('failed', { key });
      const event = status === 'passed' && isFailing ? 'xfailed' : STATES[status];
      const text = status === 'todo' ? 'todo' : failureText(failureMessages[0]);
      if (event) report.emit(event, { key, text, kind, ms: duration });
      if (event === 'passed') judgeResult(report, result, place ?? {});
    }
    // Jest lays such an error at the door of a test, and forgets it if that test is over.
    if (!testExecError && testResults.every(({ status, invocations }) => status !== 'failed' && !(invocations > 1))) {
      for (const error of this.strays.values()) noteStray(report, error, { isTestFile });
    }
    review(report, file, [...this.#byKey.values()].map(({ title, place }) => ({ title, line: place.line })), HABITS);
    this.work?.noteForcedExit(report);
  }
}

// `attach` ties an observer to the runner's environment, and may return what to do once the runner is done.
module.exports = async function run(runner, attach, globalConfig, config, environment, runtime, file, ...rest) {
  const work = globalConfig.forceExit ? new PendingWork({ path: file }, workCounter(environment.global)) : undefined;
  const observer = new Observer(file, work);
  const finish = attach(observer, environment);
  testFiles.add(file);
  isInFile = true;
  try {
    const result = await runner(globalConfig, config, environment, runtime, file, ...rest);
    finish?.();
    observer.conclude(result);
    return result;
  } finally {
    isInFile = false;
    observer.report.end();
  }
};
