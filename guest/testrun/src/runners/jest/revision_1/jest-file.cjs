// Wraps jest-circus for one test file. Only here can the tests be seen before they run, and a test that
// `.only` hid be told from one that was skipped.
'use strict';
const { randomUUID } = require('node:crypto');
const { realpathSync } = require('node:fs');
const { createRequire } = require('node:module');
const { basename, dirname, join } = require('node:path');
const { Report, identity, failureText } = require('./report.cjs');

// Each step is a dependency of the one before, so this finds Jest's own copy under any package manager.
const beside = (file, name) => createRequire(file).resolve(name);
const jest = beside(realpathSync(process.env.PROBATE_JEST), 'jest-cli/package.json');
const circus = beside(beside(jest, 'jest-config/package.json'), 'jest-circus/runner');

const STATES = { passed: 'passed', failed: 'failed', pending: 'skipped', skipped: 'skipped', todo: 'skipped' };

function* testsIn(block, titles, isSkipped) {
  for (const child of block.children) {
    const path = [...titles, child.name];
    const isOff = isSkipped || child.mode === 'skip' || child.mode === 'todo';
    if (child.type === 'test') yield { path, isHiddenByFocus: !isOff && child.mode !== 'only' };
    else yield* testsIn(child, path, isOff);
  }
}

// Tests may share their titles, so a key also says which of those it is.
function keyMaker() {
  const seen = new Map();
  return (path) => {
    const titles = JSON.stringify(path);
    seen.set(titles, (seen.get(titles) ?? 0) + 1);
    return `${seen.get(titles)}${titles}`;
  };
}

module.exports = async function run(globalConfig, config, environment, runtime, file, ...rest) {
  const report = new Report(`file-${randomUUID()}`, { file });
  report.loaded(join(dirname(file), '__snapshots__', `${basename(file)}.snap`));
  const handle = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    if (event.name === 'run_start') {
      const keyOf = keyMaker();
      for (const { path, isHiddenByFocus } of testsIn(state.rootDescribeBlock, [], false)) {
        report.emit('test', { key: keyOf(path), id: identity(file, path) });
        if (state.hasFocusedTests && isHiddenByFocus) report.emit('focus', { id: identity(file, path) });
      }
    }
    return handle?.(event, state);
  };
  try {
    const runner = require(circus);
    const result = await (runner.default ?? runner)(globalConfig, config, environment, runtime, file, ...rest);
    const keyOf = keyMaker();
    for (const test of result.testResults) {
      const key = keyOf([...test.ancestorTitles, test.title]);
      for (let attempt = 1; attempt < test.invocations; attempt += 1) report.emit('failed', { key });
      if (STATES[test.status]) report.emit(STATES[test.status], { key, text: failureText(test.failureMessages[0]) });
    }
    return result;
  } finally {
    report.end();
    report.close();
  }
};

module.exports.version = require(jest).version;
