// Probate's reporter for Jest. It accounts for the test files; jest-file.cjs reports the tests in each.
'use strict';
const { createRequire } = require('node:module');
const { checkCopies } = require('./copies.cjs');
const { deal, excuseOthers, fits, isBeneath, isNear, shard } = require('./project.cjs');
const { Report, identity, failureText } = require('./report.cjs');

let report;
let isRunning = false;
let reported = 0;
const whole = new Set();

module.exports = class Reporter {
  #files = 0;
  #contexts = new Map();

  onRunStart() {
    isRunning = true;
  }

  onTestResult({ path, context }, result) {
    const { config } = context;
    this.#files += 1;
    if (!this.#contexts.has(context)) this.#contexts.set(context, []);
    this.#contexts.get(context).push(path);
    report.testFile(path);
    const transformers = config.transform.map(([, transformer]) => transformer);
    const setup = [config.testEnvironment, config.runner, config.resolver, ...config.setupFiles, ...config.setupFilesAfterEnv];
    for (const file of [...setup, ...transformers]) report.loaded(file);
    if (result.testExecError) {
      // A file can fail before jest-file.cjs is reached.
      report.emit('error', { id: identity(path, []), text: failureText(result.testExecError.message || result.failureMessage) });
    } else if (/\/jest-(?:circus|jasmine2)\//.test(config.testRunner)) {
      reported += 1;
    } else {
      report.emit('stopped', { id: `${identity(path, [])} was run by a test runner that is not Jest's own` });
    }
    if (result.snapshot?.updated > 0) {
      report.emit('problem', { code: 'ASSERTIONS_DISABLED', id: `${identity(path, [])} had snapshots rewritten to fit` });
    }
  }

  onRunComplete(_, results) {
    if (results.runExecError) report.emit('error', { id: 'the run', text: failureText(results.runExecError) });
    // `bail` leaves files out, but only after a failure.
    if (this.#files < results.numTotalTestSuites && results.numFailedTestSuites === 0) {
      report.emit('stopped', { id: `${this.#files} of ${results.numTotalTestSuites} test files have a result` });
    }
    for (const [{ resolver }, files] of this.#contexts) {
      checkCopies(report, files, (name, file) => resolver.resolveStubModuleName(file, name, {}) ?? resolver.resolveModule(file, name, {}));
    }
    isRunning = false;
  }
};

function leavesOut(path, { roots, rootDir, testMatch, testPathIgnorePatterns, modulePathIgnorePatterns }) {
  const [excluded, included] = [true, false].map((sign) => testMatch.filter((glob) => glob.startsWith('!') === sign));
  return (
    !roots.some((root) => isBeneath(path, root)) ||
    [...testPathIgnorePatterns, ...modulePathIgnorePatterns].some((pattern) => new RegExp(pattern).test(path)) ||
    excluded.some((glob) => fits(path, glob.slice(1), rootDir)) ||
    (included.length > 0 && !isNear(path, included, rootDir))
  );
}

// Jest decides on a threshold after its reporters have spoken, and tells only the exit status.
function watchThresholds({ prototype }) {
  const setError = prototype._setError;
  prototype._setError = function (error) {
    report.emit('problem', { code: 'THRESHOLD_MISSED', id: 'coverageThreshold', text: error.message });
    return setError.call(this, error);
  };
}

// The sequencer is the last to see every test file.
function dealThrough({ prototype }) {
  const { sort } = prototype;
  prototype.sort = function (tests) {
    for (const { path } of tests) whole.add(path);
    const here = deal(report, [...whole]);
    return sort.call(this, tests.filter(({ path }) => here.has(path)));
  };
}

// An old Jest takes no promise, and gives none.
const onceThere = (value, use) => (value?.then ? value.then(use) : use(value));

// Takes what Jest made of its configuration, and gives it back with this reporter. `core` is a file of Jest's.
module.exports.join = (configuration, core) => onceThere(configuration, (it) => withReporter(it, createRequire(core)));

function withReporter({ globalConfig, configs, ...rest }, ofJest) {
  report = new Report('main', { version: ofJest('@jest/core/package.json').version });
  for (const name of ['globalSetup', 'globalTeardown', 'testResultsProcessor', 'testSequencer', 'filter']) report.loaded(globalConfig[name]);
  if (globalConfig.testNamePattern) report.emit('narrowed', { id: 'testNamePattern' });
  if (globalConfig.onlyChanged || globalConfig.onlyFailures) report.emit('narrowed', { id: 'only what changed, or failed before' });
  if (globalConfig.collectCoverage) watchThresholds(ofJest('@jest/reporters').CoverageReporter);
  process.prependListener('exit', () => {
    if (isRunning) return;
    excuseOthers(report, whole, '@jest/globals', (path) => configs.every((config) => leavesOut(path, config)));
    report.expectReports(reported);
    report.end();
  });
  const reporters = [...(globalConfig.reporters ?? [['default', {}]]), [__filename, {}]];
  const passWithNoTests = globalConfig.passWithNoTests || shard !== null;
  const load = ofJest('jest-util').requireOrImportModule ?? ofJest;
  return onceThere(load(globalConfig.testSequencer), (sequencer) => {
    dealThrough(sequencer.default ?? sequencer);
    return { ...rest, configs, globalConfig: Object.freeze({ ...globalConfig, reporters, passWithNoTests }) };
  });
}
