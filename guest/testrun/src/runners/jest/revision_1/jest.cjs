// Probate's reporter for Jest. It accounts for the test files; jest-file.cjs reports the tests in each.
'use strict';
const { Report, identity, failureText } = require('./report.cjs');

module.exports = class {
  #report = new Report('main', { version: require('./jest-file.cjs').version });
  #files = 0;
  #reported = 0;

  constructor(globalConfig) {
    this.#report.loaded(globalConfig.globalSetup);
    this.#report.loaded(globalConfig.globalTeardown);
    this.#report.loaded(globalConfig.testResultsProcessor);
    this.#report.loaded(globalConfig.filter);
  }

  onTestFileResult({ path, context: { config } }, result) {
    this.#files += 1;
    // A file can fail before jest-file.cjs is reached.
    if (!result.testExecError) this.#reported += 1;
    const transformers = config.transform.map(([, transformer]) => transformer);
    const setup = [config.testEnvironment, config.runner, config.resolver, ...config.setupFiles, ...config.setupFilesAfterEnv];
    for (const file of [path, ...setup, ...transformers]) this.#report.loaded(file);
    if (config.testRunner !== require.resolve('./jest-file.cjs')) {
      this.#report.emit('stopped', { id: `${identity(path, [])} was run by another test runner` });
    }
    if (result.testExecError) {
      const text = failureText(result.testExecError.message || result.failureMessage);
      this.#report.emit('error', { id: identity(path, []), text });
    }
  }

  onRunComplete(_, results) {
    if (results.runExecError) this.#report.emit('error', { id: 'the run', text: failureText(results.runExecError) });
    // `bail` leaves files out, but only after a failure.
    if (this.#files < results.numTotalTestSuites && results.numFailedTestSuites === 0) {
      this.#report.emit('stopped', { id: `${this.#files} of ${results.numTotalTestSuites} test files have a result` });
    }
    this.#report.emit('files', { count: this.#reported });
    this.#report.end();
  }
};
