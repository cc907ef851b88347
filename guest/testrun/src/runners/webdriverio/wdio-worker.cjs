// Follows the Mocha in one of WebdriverIO's workers.
'use strict';
const { existsSync, realpathSync } = require('node:fs');
const { createRequire } = require('node:module');
const { join, relative, resolve } = require('node:path');
const { judgeResult } = require('./bodies.cjs');
const { around, framesHere, noteUnawaited } = require('./hooks.cjs');
const { ROOT, failureText, identity, isInstalled } = require('./report.cjs');
const { review } = require('./review.cjs');
const { noteStray, watchRejections } = require('./strays.cjs');

// WebdriverIO keeps Mocha's `done` from a test, so none can ask to be waited for.
const HABITS = { contextParameters: Infinity, cutsShort: true };
// The matchers that wait for a page, and so give a promise.
const STATES = 'Checked|Clickable|Disabled|Displayed|ElementsArray|Enabled|Existing|Focused|Present|Requested|Selected';
const PARTS = 'Attr|Children|Clipboard|Computed|Element|HTML|Height|Href|Id|Link|LocalStorage|Size|Style|Text|Title|Url|Value|Width';
const PROMISED = new RegExp(`expect(?:\\.soft)?\\([^;\\n]{0,300}\\)(?:\\.not)?\\.to(?:Exist|Be(?:${STATES})|Have(?:${PARTS}))`);

const firstOf = (attempt) => attempt.retriedTest() ?? attempt;

// The copy that the adapter will import.
function mochaFor(folder) {
  const stores = [folder, ROOT].flatMap((from) => createRequire(join(from, '_')).resolve.paths('_'));
  const adapter = stores.map((store) => join(store, '@wdio/mocha-framework/package.json')).find(existsSync);
  return createRequire(realpathSync(adapter))('mocha');
}

class Observer {
  // Each test, with the frames of its declaration.
  #declared = new Map();
  #keys = new Map();
  #names = new Map();
  #counted = new Set();
  #logged = new Set();
  #strays = watchRejections(() => false);
  #isSelected;

  constructor(report, files) {
    Object.assign(this, { report, files });
  }

  declare(test) {
    this.#declared.set(test, framesHere());
  }

  // WebdriverIO only logs what one of the configuration's hooks throws.
  watchHooks(config) {
    for (const [name, hooks] of Object.entries(config)) {
      if (!/^(?:before|after)/.test(name) || !Array.isArray(hooks)) continue;
      config[name] = hooks.map((hook) => async (...given) => {
        try {
          return await hook(...given);
        } catch (error) {
          this.#logged.add(error);
          throw error;
        }
      });
    }
  }

  #placeOf(test) {
    const line = this.#declared.get(test)?.find(({ path }) => path === test.file)?.line;
    return { id: identity(test.file, test.titlePath()), path: test.file, line };
  }

  // It is the same in the next worker, if the file is tried again.
  #keyOf(attempt) {
    const test = firstOf(attempt);
    if (!this.#keys.has(test)) {
      const place = this.#placeOf(test);
      this.#names.set(place.id, (this.#names.get(place.id) ?? 0) + 1);
      this.#keys.set(test, `${this.#names.get(place.id)} ${place.id}`);
      this.report.emit('test', { key: this.#keys.get(test), ...place });
    }
    return this.#keys.get(test);
  }

  listenTo(runner) {
    const { report } = this;
    const result = (event, test, error) => {
      this.#counted.add(error);
      report.emit(event, { key: this.#keyOf(test), ms: test.duration, text: error && failureText(error) });
    };
    runner.on('start', () => this.#start(runner));
    runner.on('test', () => (this.outcome = undefined));
    runner.on('pending', (test) => result('skipped', test));
    runner.on('retry', (test, error) => result('failed', test, error));
    runner.on('fail', (runnable, error) => {
      if (runnable.type === 'test') return result('failed', runnable, error);
      this.#counted.add(error);
      report.emit('error', { id: runnable.fullTitle(), text: failureText(error) });
    });
    runner.on('pass', (test) => {
      const { retries, error, result: returned } = this.outcome ?? {};
      const place = this.#placeOf(firstOf(test));
      // Mocha learns nothing of WebdriverIO's own retries, nor of a soft assertion that failed.
      for (let count = 0; count < retries?.attempts; count += 1) result('failed', test);
      if (error) report.emit('problem', { code: 'ASSERTION_LOST', id: place.id, text: failureText(error) });
      result('passed', test);
      judgeResult(report, returned, place);
    });
  }

  #start(runner) {
    const kept = new Set();
    runner.suite.eachTest((test) => kept.add(test));
    this.#isSelected = (test) => test.fullTitle().search(runner._grep) >= 0 !== Boolean(runner._invert);
    for (const test of this.#declared.keys()) {
      if (!kept.has(test) && !test.isPending()) this.report.emit('focus', { id: this.#placeOf(test).id });
    }
    const selected = [...kept].filter(this.#isSelected);
    this.report.emit('deselected', { count: kept.size - selected.length });
    for (const test of selected) this.#keyOf(test);
    this.inTime = this.#declared.size;
    if (runner._opts?.dryRun) this.report.emit('problem', { code: 'ASSERTIONS_DISABLED', id: 'a dry run calls no test' });
  }

  end({ _specLoadError: loadError, _hasTests: hasTests }, { rootDir, mochaOpts }) {
    const { report, files } = this;
    const id = relative(ROOT, files[0]) + (files.length > 1 ? "'s group" : '');
    const tests = [...this.#declared];
    if (loadError) return report.emit('error', { id, text: failureText(loadError) });
    if (!this.#isSelected && hasTests) return report.emit('stopped', { id: `no session was started for ${id}` });
    // A worker whose filter leaves it no test ends at once.
    if (!this.#isSelected) report.emit('deselected', { count: tests.length });
    for (const [test] of tests.slice(this.inTime ?? tests.length)) {
      const isLost = !this.#keys.has(test) && !test.isPending() && this.#isSelected(test);
      if (isLost) report.emit('problem', { code: 'DECLARED_LATE', id: this.#placeOf(test).id });
    }
    for (const path of new Set(tests.flatMap(([, frames]) => frames.map((it) => it.path)))) report.emit('excused', { path });
    for (const path of Object.keys(require.cache)) if (!isInstalled(path)) report.emit('source', { path });
    for (const name of [mochaOpts?.require ?? []].flat().filter((it) => typeof it === 'string')) {
      report.emit('loaded', { path: resolve(rootDir, name) });
    }
    for (const file of files) {
      const own = tests.filter(([test]) => test.file === file).map(([test]) => ({ title: test.title, line: this.#placeOf(test).line }));
      review(report, file, own, HABITS);
      noteUnawaited(report, file, PROMISED);
    }
    for (const { error } of this.#strays.values()) {
      if (!this.#counted.has(error)) noteStray(report, error, { isTestFile: (path) => files.includes(path) });
    }
    for (const error of this.#logged) noteStray(report, error, { isExpected: true });
  }
}

function watch(runner, report, files, folder) {
  let observer;
  let isPrepared = false;

  // By now the configuration is read, and no test file is.
  around(runner, '_startSession', (_, proceed, [{ framework, runner: kind }]) => {
    if (isPrepared) return proceed();
    isPrepared = true;
    if (framework !== 'mocha' || [kind].flat()[0] !== 'local') {
      report.emit('stopped', { id: 'only the framework mocha, on the local runner, is observed' });
      return proceed();
    }
    observer = new Observer(report, files);
    const { Runner, Suite } = mochaFor(folder);
    around(Suite.prototype, 'addTest', (_, add, [test]) => {
      observer.declare(test);
      return add();
    });
    around(Runner.prototype, 'run', (mocha, run) => {
      if (mocha.suite === runner._framework._mocha.suite) observer.listenTo(mocha);
      return run();
    });
    observer.watchHooks(runner._config);
    runner._configParser.addService({ afterTest: (_test, _context, outcome) => void (observer.outcome = outcome) });
    return proceed();
  });

  around(runner, '_shutdown', (_, proceed) => {
    observer?.end(runner._framework, runner._config);
    if (isPrepared) report.emit('done');
    return proceed();
  });
}

module.exports = { watch };
