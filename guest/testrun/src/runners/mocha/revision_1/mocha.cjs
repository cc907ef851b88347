// Probate's reporter for Mocha.
'use strict';
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { Report, ROOT, identity, failureText } = require('./report.cjs');

const { log } = console;
const idOf = (runnable) => identity(runnable.file, runnable.titlePath());

function testsIn(suite) {
  const tests = [];
  suite.eachTest((test) => tests.push(test));
  return tests;
}

function resolved(name) {
  for (const candidate of [join(ROOT, name), name]) {
    try {
      return createRequire(join(ROOT, 'index.js')).resolve(candidate);
    } catch {
      // Mocha takes either a path or the name of a package.
    }
  }
  return name;
}

module.exports = function Probate(runner, options) {
  const report = new Report('main');
  const keys = new Map();
  let hasEnded = false;

  function keyOf(attempt) {
    const test = attempt.retriedTest() ?? attempt;
    if (!keys.has(test)) {
      keys.set(test, String(keys.size));
      report.loaded(test.file);
      report.emit('test', { key: keys.get(test), id: idOf(test) });
    }
    return keys.get(test);
  }

  function result(event, test, error) {
    log(`${event}: ${idOf(test)}${error ? `\n${error.stack ?? error}` : ''}`);
    // A dry run passes every test without calling it.
    if (!options.dryRun && !hasEnded) report.emit(event, { key: keyOf(test), text: failureText(error) });
  }

  for (const file of options.files ?? []) report.loaded(file);
  for (const name of [options.require ?? [], options.extends ?? []].flat()) report.loaded(resolved(name));

  // Mocha prunes the tree for `.only` just before it starts. With `delay`, the tree is complete only at 'run'.
  let defined = testsIn(runner.suite);
  runner.suite.prependListener('run', () => (defined = testsIn(runner.suite)));
  runner.on('start', () => {
    const kept = new Set(testsIn(runner.suite));
    for (const test of defined) {
      if (!kept.has(test) && !test.isPending()) report.emit('focus', { id: idOf(test) });
    }
    const matches = (test) => (!options.grep || test.fullTitle().search(options.grep) >= 0) !== Boolean(options.invert);
    const selected = [...kept].filter(matches);
    selected.forEach(keyOf);
    report.emit('deselected', { count: kept.size - selected.length });
  });
  runner.on('pass', (test) => result('passed', test));
  runner.on('pending', (test) => result('skipped', test));
  runner.on('retry', (test, error) => result('failed', test, error));
  runner.on('fail', (runnable, error) => {
    if (runnable.type === 'test') return result('failed', runnable, error);
    log(`failed: ${runnable.title}\n${error.stack ?? error}`);
    if (!hasEnded) report.emit('error', { id: runnable.fullTitle(), text: failureText(error) });
  });
  runner.once('end', () => {
    hasEnded = true;
    report.end();
  });
};
