// Required into TestCafe, where it listens to what the project's reporters are told.
'use strict';
const { existsSync } = require('node:fs');
const { join } = require('node:path');
const { judgeResult } = require('./bodies.cjs');
const { around, conclude, framesHere, runningPackage, stopSpreading } = require('./hooks.cjs');
const { isNear, pinned } = require('./project.cjs');
const { Report, ROOT, failureText, identity } = require('./report.cjs');
const { review } = require('./review.cjs');
const { noteStray, watchRejections } = require('./strays.cjs');

const { name, version, folder, script } = runningPackage();
const library = (file) => require(join(folder, 'lib', file));
const HABITS = { contextParameters: Infinity, cutsShort: true };

const frames = new WeakMap();
const results = new WeakMap();

function placeOf(test) {
  const path = test.testFile?.filename ?? test.fixture.path;
  return { id: identity(path, [test.fixture.name, test.name]), path, line: frames.get(test)?.find((it) => it.path === path)?.line };
}

function textOfErrors(errors) {
  const host = new (library('reporter/plugin-host'))({}, undefined, 'probate');
  return failureText(errors.map((error) => host.formatError(error)).join('\n'));
}

class Observer {
  report = new Report('main', { version });
  files = [];
  declared = [];
  #strays = watchRejections(() => false);
  // By test: how many browsers have yet to run it.
  #waiting = new Map();
  #starts = new Map();
  #hasFailed = false;

  constructor(runner) {
    this.configuration = runner.configuration;
    process.on('uncaughtExceptionMonitor', (error) => this.#strays.set(error, { error }));
  }

  start(task, messages) {
    const { report } = this;
    const isFocused = this.declared.some((test) => test.only);
    const isHidden = (test) => isFocused && !test.only;
    for (const test of this.declared) if (isHidden(test) && !test.skip) report.emit('focus', { id: placeOf(test).id });
    report.emit('deselected', { count: this.declared.filter((test) => !isHidden(test)).length - task.tests.length });
    for (const test of task.tests) {
      this.#waiting.set(test, task.browserConnectionGroups.length);
      report.emit('test', { key: test.id, ...placeOf(test) });
    }
    messages.on('test-run-start', ({ test }) => this.#starts.has(test) || this.#starts.set(test, performance.now()));
    messages.on('test-run-done', (run) => this.#result(run));
  }

  // A test has one result for all browsers, as in TestCafe's own reports.
  #result({ test, errs, quarantine }) {
    const [key, left] = [test.id, this.#waiting.get(test) - 1];
    if (!(left >= 0)) return;
    this.#waiting.set(test, errs.length > 0 ? 0 : left);
    const ms = performance.now() - this.#starts.get(test) || undefined;
    for (const { errors } of quarantine?.attempts.slice(0, -1).filter((it) => it.errors.length > 0) ?? []) {
      this.report.emit('failed', { key, text: textOfErrors(errors) });
    }
    if (errs.length > 0) {
      this.#hasFailed = true;
      const kind = errs.some(({ testRunPhase }) => testRunPhase === 'inTest') ? undefined : 'INFRASTRUCTURE';
      this.report.emit('failed', { key, ms, kind, text: textOfErrors(errs) });
    } else if (left === 0) {
      this.report.emit(test.skip ? 'skipped' : 'passed', { key, ms });
      judgeResult(this.report, results.get(test), placeOf(test));
    }
  }

  // TestCafe starts the test again in a new browser, and says nothing of it.
  loseBrowser(test) {
    if (this.#waiting.get(test) > 0) this.report.emit('failed', { key: test.id, kind: 'INFRASTRUCTURE', text: 'the browser was lost' });
  }

  giveUp(error) {
    const { noTestsToRun, noTestsToRunDueFiltering, testFilesNotFound } = library('errors/types').RUNTIME_ERRORS;
    if (error === this.loadError) this.report.emit('error', { id: 'a test file could not be loaded', text: failureText(error) });
    else if (![noTestsToRun, noTestsToRunDueFiltering, testFilesNotFound].includes(error?.code)) {
      this.report.emit('stopped', { id: `TestCafe gave up with ${error?.code ?? 'an error'}` });
    }
  }

  end() {
    const { report, files, configuration } = this;
    report.loaded(configuration.filePath);
    const declared = new Map(files.map((file) => [file, []]));
    for (const test of this.declared) declared.get(placeOf(test).path)?.push({ title: test.name, line: placeOf(test).line });
    for (const [file, tests] of declared) {
      // The others are helpers.
      if (tests.length > 0) report.testFile(file);
      else report.loaded(file);
      if (!this.loadError) review(report, file, tests, HABITS);
    }
    const isExpected = configuration.getOption('skipUncaughtErrors');
    for (const { error } of this.#hasFailed ? [] : this.#strays.values()) {
      noteStray(report, error, { isExpected, isTestFile: (path) => declared.has(path) });
    }
    // Only a configuration says where the whole suite lies. What the command's paths leave out narrows the run.
    const sources = [configuration.getOption('src') ?? []].flat();
    const given = pinned().given.filter((word) => sources.includes(word));
    const isConfigured = sources.length > 0 && given.length === 0;
    // TestCafe drops a path that is not there, so long as another is.
    for (const id of given.filter((path) => !/[*?[{(!]/.test(path) && !existsSync(path))) report.emit('unmatched', { id });
    conclude(report, { files, runner: 'testcafe', isLeftOut: (path) => isConfigured && !isNear(path, sources, ROOT) });
  }
}

function watch() {
  const [Runner, Compiler, Test] = ['runner', 'compiler', 'api/structure/test'].map(library);
  let observer;

  around(Test.prototype, '_add', (test, proceed) => {
    frames.set(test, framesHere());
    const api = proceed();
    const { fn } = test;
    test.fn = async (...given) => void results.set(test, await fn(...given));
    return api;
  });

  around(Compiler.prototype, 'getTests', async (compiler, proceed) => {
    if (!observer || observer.files.length > 0) return proceed();
    observer.files = [...compiler.sources];
    try {
      const tests = await proceed();
      observer.declared = [...tests];
      return tests;
    } catch (error) {
      throw (observer.loadError = error);
    }
  });

  around(library('runner/test-run-controller').prototype, '_testRunDisconnected', ({ test }, proceed) => {
    observer?.loseBrowser(test);
    return proceed();
  });

  // A shell gets Chromium's folder unquoted, and it lies in the run's own, whose name may have a space.
  around(library('browser/provider/built-in/dedicated/chrome/build-chrome-args'), 'buildChromeArgs', (_, build, [{ tempProfileDir }]) => {
    const path = tempProfileDir?.path ?? '';
    return build().replace(`--user-data-dir=${path} `, (flag) => `'${flag.slice(0, -1).replaceAll("'", `'\\''`)}' `);
  });

  // A test may run a TestCafe of its own, which is none of the run's business.
  around(Runner.prototype, 'run', (runner, proceed) => {
    if (observer) return proceed();
    observer = new Observer(runner);
    around(runner, '_createTask', (_, create) => {
      const task = create();
      observer.start(task, runner._messageBus);
      return task;
    });
    const running = proceed();
    running.catch((error) => observer.giveUp(error)).then(() => process.prependListener('exit', () => observer.end()));
    return running;
  });
}

// The usual script only starts this one, in another process.
if (name === 'testcafe' && script !== 'bin/testcafe-with-v8-flag-filter.js') {
  stopSpreading(__filename);
  watch();
}
