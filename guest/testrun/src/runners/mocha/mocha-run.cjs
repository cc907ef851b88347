// Probate's reporter for Mocha, which listens beside the project's own.
'use strict';
const { createRequire } = require('node:module');
const { join } = require('node:path');
const { judgeResult, watched } = require('./bodies.cjs');
const { checkCopies } = require('./copies.cjs');
const { deal, excuseOthers, fits, isNear, pinned } = require('./project.cjs');
const { Report, ROOT, identity, failureText, ownFrames } = require('./report.cjs');
const { DECLARATION, review } = require('./review.cjs');
const { Outline } = require('./outline.cjs');
const { PendingWork, noteStray, watchRejections } = require('./strays.cjs');

const { Error } = globalThis;
// The copy that is running, which the project need not be able to resolve.
const { id: LIBRARY, exports: Mocha } = Object.values(require.cache).find(({ id, exports }) => /\/lib\/mocha\.c?js$/.test(id) && exports.Runner);
const version = Mocha.prototype.version ?? require(join(LIBRARY, '../../package.json')).version;
const MAJOR = Number.parseInt(version, 10);
// Enough to get from `addTest`, through any helpers, to the test file. Mocha lifts the limit, and each frame costs time.
const FRAMES = 16;
const isWorker = /\/nodejs\/worker\.c?js$/.test(process.argv[1]);
const main = isWorker ? undefined : new Report('main', { version });

const titlesOf = (node) => node.titlePath?.() ?? (node.parent ? [...titlesOf(node.parent), node.title] : []);
const isPending = (node) => node.isPending?.() ?? Boolean(node.pending || (node.parent && isPending(node.parent)));
const idOf = (runnable) => identity(runnable.file, titlesOf(runnable));
const frames = new WeakMap();
const placeOf = (test) => ({ id: idOf(test), path: test.file, line: frames.get(test)?.find(({ path }) => path === test.file)?.line });
const ownListeners = new Set(process.listeners('unhandledRejection'));
const strays = watchRejections(() => process.listeners('unhandledRejection').some((listener) => !ownListeners.has(listener)));
// The run that is going on, or else the last.
let current;
let filesInWorkers = 0;
let hasEnded = false;
// Mocha 2 makes a filter of `.only`, which replaces this one.
let askedFilter;

const isExitForced = ({ exit }) => exit ?? (MAJOR < 4 ? !process.argv.includes('--no-exit') : process.argv.includes('--exit'));

function framesHere() {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = FRAMES;
  const here = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return ownFrames(here);
}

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

class Observer {
  #keys = new Map();
  #results = new WeakMap();
  #counted = new Set();
  #added = new Set();
  #elsewhere = [];
  #work;
  #holdsFirstFile = true;
  #isSettled = false;

  constructor(report, { files, options, suite }) {
    Object.assign(this, { report, files, options, root: suite });
    if (isExitForced(options) && !isWorker) this.#work = new PendingWork({ path: files[0] });
  }

  listenTo(runner) {
    ownListeners.add(runner.unhandled);
    // Mocha prunes the tree for `.only` just before it starts. With `delay`, the tree is complete only at 'run'.
    let defined = testsIn(this.root);
    this.root.prependListener('run', () => (defined = testsIn(this.root)));
    const on = (event, listener) => runner.prependListener(event, listener);
    on('start', () => this.#start(runner, defined));
    on('test', (test) => this.#prepare(test));
    on('pass', (test) => this.#result('passed', test));
    on('pending', (test) => this.#result('skipped', test));
    on('retry', (test, error) => this.#result('failed', test, error));
    on('fail', (runnable, error) => {
      this.#counted.add(error);
      if (runnable.type === 'test') this.#result('failed', runnable, error);
      else this.report.emit('error', { id: runnable.fullTitle(), text: failureText(error) });
    });
    on('end', () => {
      hasEnded = true;
      if (isWorker) this.settle();
    });
  }

  #start(runner, defined) {
    const { report } = this;
    const kept = new Set(testsIn(this.root));
    this.isSelected = (test) => test.fullTitle().search(runner._grep) >= 0 !== Boolean(runner._invert);
    const isHidden = (test) => !kept.has(test) || (MAJOR < 3 && this.options.grep !== askedFilter && !this.isSelected(test));
    for (const test of defined) {
      if (isHidden(test) && !isPending(test)) report.emit('focus', { id: idOf(test) });
      for (const { path } of frames.get(test) ?? []) report.excuse(path);
    }
    this.defined = defined;
    const selected = [...kept].filter(this.isSelected);
    report.emit('deselected', { count: kept.size - selected.length });
    // Every shard loads every file, since any may hold a root hook.
    const units = selected.map((test) => test.file ?? this.files[0]);
    const here = isWorker ? new Set(units) : deal(report, units);
    this.#holdsFirstFile = units.length === 0 || here.has(units[0]);
    const isHere = (test) => here.has(test.file ?? this.files[0]);
    this.#prune(this.root, (test) => isHere(test) || !this.isSelected(test));
    selected.filter(isHere).forEach((test) => this.#keyOf(test));
    runner.total = runner.grepTotal(this.root);
    this.runner = runner;
    if (this.options.dryRun) report.emit('problem', { code: 'ASSERTIONS_DISABLED', id: 'a dry run calls no test' });
  }

  #prune(suite, isKept) {
    // Mocha enters no suite that has no test yet.
    const declares = ({ fn }) => DECLARATION.test(new Outline(String(fn)).code);
    if (suite.total() === 0 && !isPending(suite) && suite._beforeAll.some(declares)) {
      this.report.emit('problem', { code: 'DECLARED_LATE', id: `${idOf(suite)} has only the tests that its hook would add` });
    }
    suite.tests = suite.tests.filter(isKept);
    for (const child of suite.suites) this.#prune(child, isKept);
  }

  // Returns whether the test is to be added.
  admits(test) {
    // A root hook runs in every shard, and what it declares belongs to one.
    const running = this.runner?.currentRunnable;
    const isElsewhere = !this.#holdsFirstFile && running?.type === 'hook' && running.parent === this.root;
    if (isElsewhere) this.#elsewhere.push(test);
    else if (this.runner) this.#added.add(test);
    return !isElsewhere;
  }

  #keyOf(attempt) {
    const test = firstOf(attempt);
    if (!this.#keys.has(test)) {
      this.#keys.set(test, String(this.#keys.size));
      this.report.loaded(test.file);
      this.report.emit('test', { key: this.#keys.get(test), ...placeOf(test) });
    }
    return this.#keys.get(test);
  }

  #prepare(attempt) {
    const test = firstOf(attempt);
    this.#work?.enter(placeOf(test));
    // Before Mocha 6, no event tells of the attempt that failed.
    if (attempt !== test && MAJOR < 6) this.#result('failed', test);
    if (attempt === test && typeof test.fn === 'function') test.fn = watched(test.fn, (result) => this.#results.set(test, result));
  }

  #result(event, attempt, error) {
    this.#counted.add(error);
    // A dry run passes every test without calling it.
    if (this.options.dryRun) return;
    const [key, test] = [this.#keyOf(attempt), firstOf(attempt)];
    if (this.#isSettled) return this.report.emit('error', { id: idOf(test), text: failureText(error) });
    this.report.emit(event, { key, text: error && failureText(error), ms: attempt.duration });
    if (event === 'passed') judgeResult(this.report, this.#results.get(test), placeOf(test));
    this.#results.delete(test);
  }

  noteLosses() {
    const isTestFile = (path) => this.files.includes(path);
    for (const { error, isExpected } of strays.values()) {
      if (!this.#counted.has(error)) noteStray(this.report, error, { isExpected, isTestFile });
    }
    strays.clear();
    for (const test of this.#added) {
      if (this.#keys.has(test) || isPending(test) || !this.isSelected(test)) continue;
      this.report.emit('problem', { code: 'DECLARED_LATE', id: idOf(test) });
    }
    this.#added.clear();
  }

  settle() {
    const tests = new Map(this.files.map((file) => [file, []]));
    for (const test of [...(this.defined ?? []), ...this.#added, ...this.#elsewhere]) {
      const own = frames.get(test) ?? [];
      for (const path of new Set([test.file, ...own.map(({ path }) => path)])) {
        tests.get(path)?.push({ title: test.title, line: own.find((frame) => frame.path === path)?.line });
      }
    }
    const habits = { contextParameters: 0, cutsShort: isExitForced(this.options) || isWorker };
    for (const [file, given] of tests) review(this.report, file, given, habits);
    this.noteLosses();
    this.#work?.noteForcedExit(this.report);
    this.#isSettled = true;
    if (isWorker) this.report.end();
  }
}

// A retry is a clone, which in Mocha 6 does not know its original.
const originals = new WeakMap();
const firstOf = (attempt) => originals.get(attempt) ?? attempt;

function around(prototype, name, wrapper) {
  const original = prototype[name];
  if (!original) return;
  prototype[name] = function (...given) {
    return wrapper(this, () => original.apply(this, given), ...given);
  };
}

around(Mocha.Test.prototype, 'clone', (test, proceed) => {
  const clone = proceed();
  originals.set(clone, firstOf(test));
  return clone;
});

around(Mocha.Suite.prototype, 'addTest', (suite, proceed, test) => {
  frames.set(test, framesHere());
  if (current?.root === rootOf(suite) && !current.admits(test)) return suite;
  const result = proceed();
  // A worker is ended without a word.
  if (isWorker && hasEnded) current.noteLosses();
  return result;
});

const rootOf = (suite) => (suite.parent ? rootOf(suite.parent) : suite);

function noteLoadFailure(mocha, error) {
  if (main && !current && !hasEnded) {
    for (const file of mocha.files) main.testFile(file);
    main.emit('error', { id: 'a test file could not be loaded', text: failureText(error) });
    hasEnded = true;
  }
  throw error;
}

around(Mocha.prototype, 'loadFilesAsync', (mocha, proceed) => proceed().catch((error) => noteLoadFailure(mocha, error)));

function noteProject({ files, options }) {
  for (const file of files) main.testFile(file);
  for (const name of [options.require ?? [], options.extends ?? []].flat()) main.loaded(resolved(name));
  const [ignored, specs] = [options.ignore ?? options.exclude, options.spec].map((globs) => [globs ?? []].flat().map(String));
  // Only a configuration says where the whole suite lies. What the command's paths leave out narrows the run.
  const given = new Set(pinned().given);
  const isOpen = specs.length === 0 || specs.join() === './test' || specs.some((spec) => given.has(spec));
  return (path) => ignored.some((glob) => fits(path, glob, ROOT)) || !(isOpen || isNear(path, specs, ROOT));
}

// A test may run a Mocha of its own, which is none of the run's business.
let outer;
let isLeftOut;
around(Mocha.prototype, 'run', (mocha, proceed) => {
  if (outer && !(isWorker && hasEnded)) return proceed();
  [outer, hasEnded, askedFilter] = [mocha, false, mocha.options.grep];
  if (main) isLeftOut = noteProject(mocha);
  if (main && mocha.options.parallel && mocha._runnerClass !== Mocha.Runner) return runInWorkers(mocha, proceed);
  try {
    // Before Mocha 7, `run` loads the files.
    return proceed();
  } catch (error) {
    return noteLoadFailure(mocha, error);
  }
});

function runInWorkers(mocha, proceed) {
  const here = deal(main, mocha.files);
  mocha.files = mocha.files.filter((file) => here.has(file));
  filesInWorkers = mocha.files.length;
  const noteFailure = (runnable, error) => {
    // `bail` leaves files out, and one that does not load has no report.
    filesInWorkers = 0;
    if (runnable.type) return;
    main.emit('error', { id: runnable.title, text: failureText(error) });
  };
  return proceed().on('fail', noteFailure).on('end', () => (hasEnded = true));
}

around(Mocha.Runner.prototype, 'run', (runner, proceed) => {
  if (runner.suite === outer?.suite) {
    current = new Observer(main ?? Report.ofFile(outer.files[0]), outer);
    current.listenTo(runner);
  }
  return proceed();
});

// Once the run is over, Mocha sets the exit status whatever is thrown.
process.on('uncaughtExceptionMonitor', (error) => {
  if (!hasEnded || !current) return;
  strays.set(error, { error, isExpected: false });
  current.noteLosses();
});

process.prependListener('exit', () => {
  if (!hasEnded) return;
  if (!main) return current.noteLosses();
  current?.settle();
  if (isLeftOut) {
    excuseOthers(main, new Set(outer.files), 'mocha', isLeftOut);
    checkCopies(main, outer.files);
  }
  main.expectReports(filesInWorkers);
  main.end();
});
