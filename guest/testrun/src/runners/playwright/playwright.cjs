// Probate's reporter for Playwright, which adds it to those of the project.
'use strict';
const { readdirSync } = require('node:fs');
const { join, relative } = require('node:path');
const { conclude } = require('./hooks.cjs');
const { isBeneath } = require('./project.cjs');
const { Report, ROOT, failureText, identity, textOf } = require('./report.cjs');
const { review } = require('./review.cjs');
const { watchDeclarations } = require('./playwright-tests.cjs');

const WORKER = require.resolve('./playwright-worker.cjs');
const SNAPSHOT = /\b(?:toHaveScreenshot|toMatchSnapshot|toMatchAriaSnapshot)\b/;
const HABITS = { contextParameters: Infinity, awaitsMatchers: true, cutsShort: true };

const lineage = (node) => (node.parent && node.type !== 'file' ? [...lineage(node.parent), node] : [node]);
const fileOf = (test) => lineage(test)[0].location.file;
const titlesOf = (test) => lineage(test).slice(1).map(({ title }) => title).filter(Boolean);
const nameOf = (test) => identity(fileOf(test), titlesOf(test));
const isSkipped = (test) =>
  lineage(test).flatMap((node) => node.annotations ?? node._staticAnnotations ?? []).some(({ type }) => type === 'skip' || type === 'fixme');

const textOfError = (error) => failureText(error.message === undefined ? error.value : error);

function idOf(test) {
  const { name } = test.parent.project();
  return nameOf(test) + (name ? ` [${name}]` : '') + (test.repeatEachIndex ? ` (repeat ${test.repeatEachIndex})` : '');
}

// Playwright's own ways to name files: an expression, or a glob that may start in any folder.
function fitsAny(path, patterns) {
  const { minimatch } = Object.values(require.cache).find(({ exports }) => exports?.minimatch)?.exports ?? {};
  const fits = (it) => (typeof it === 'string' ? minimatch?.(path, it.startsWith('**/') ? it : `**/${it}`, { dot: true }) : path.search(it) >= 0);
  return [patterns].flat().some(fits);
}

function filesIn(folder) {
  try {
    return readdirSync(folder, { recursive: true, withFileTypes: true }).filter((it) => it.isFile()).map((it) => join(it.parentPath ?? it.path, it.name));
  } catch {
    return [];
  }
}

module.exports = class {
  #report;
  #declared = [];
  #tests = [];
  #files = new Set();
  // For each attempt, the assertions that have begun and not ended.
  #open = new WeakMap();
  // Those that were still open when the test's function was over.
  #abandoned = new WeakMap();
  #withSnapshots = new Set();

  constructor() {
    // A test may run a Playwright of its own.
    delete process.env.PW_TEST_REPORTER;
    process.execArgv.push(`--require=${WORKER}`);
    const isWatching = watchDeclarations((test) => this.#declared.push(test), (file) => this.#files.add(file));
    if (!isWatching) throw new Error("Probate's reporter does not fit this version of Playwright");
  }

  version() {
    return 'v2';
  }

  printsToStdio() {
    return false;
  }

  onConfigure(config) {
    this.config = config;
    this.#report = new Report('main', { version: config.version });
    for (const file of [config.configFile, config.globalSetup, config.globalTeardown].flat()) this.#report.loaded(file);
    for (const [name] of config.reporter) if (name.startsWith('/')) this.#report.loaded(name);
  }

  onBegin(root) {
    const report = this.#report;
    this.#tests = root.allTests();
    for (const file of this.#files) report.testFile(file);
    const kept = new Set(this.#tests.map(nameOf));
    const hidden = this.#declared.filter((test) => !kept.has(nameOf(test)));
    const isFocused = this.#tests.some((test) => lineage(test).some((node) => node._only));
    if (isFocused) for (const test of hidden.filter((it) => !isSkipped(it))) report.emit('focus', { id: nameOf(test) });
    // A run that could not start has no tests at all.
    else if (kept.size > 0) report.emit('deselected', { count: hidden.length });
    if (this.config.shard) report.emit('narrowed', { id: "Playwright's own shard" });
    for (const test of this.#tests) {
      report.emit('test', { key: test.id, id: idOf(test), path: test.location.file, line: test.location.line });
    }
  }

  onStepBegin(test, result, step) {
    if (!this.#open.has(result)) this.#open.set(result, new Set());
    if (step.category === 'expect') this.#open.get(result).add(step);
    if (step.category === 'expect' && SNAPSHOT.test(step.title)) this.#withSnapshots.add(test);
    if (step.category === 'hook' && step.title === 'After Hooks') this.#abandoned.set(result, [...this.#open.get(result)]);
  }

  onStepEnd(_, result, step) {
    this.#open.get(result)?.delete(step);
  }

  onTestEnd(test, result) {
    const report = this.#report;
    const { status, errors } = result;
    const [key, ms, text] = [test.id, result.duration, errors.map(textOfError).join('\n')];
    this.#noteLostWorker(idOf(test), text);
    // A test that an earlier failure kept from running is called skipped too.
    if (status === 'interrupted' || (status === 'skipped' && test.expectedStatus !== 'skipped')) return;
    if (status === 'skipped') {
      if (errors.length > 0) report.emit('problem', { code: 'ASSERTION_LOST', id: idOf(test), text });
      return report.emit('skipped', { key, text: test.annotations.findLast(({ type }) => type === 'skip' || type === 'fixme')?.description });
    }
    if (status !== test.expectedStatus) {
      const kind = result.steps.some((step) => step.category === 'hook' && step.error) ? 'INFRASTRUCTURE' : undefined;
      return report.emit('failed', { key, ms, kind, text: text || 'it passed, and was expected to fail' });
    }
    report.emit(status === 'passed' ? 'passed' : 'xfailed', { key, ms });
    for (const { location = test.location } of (status === 'passed' && this.#abandoned.get(result)) || []) {
      report.emit('suspect', { suspicion: 'MISSING_AWAIT', path: location.file, line: location.line });
    }
  }

  #noteLostWorker(id, text) {
    if (/^Error: worker process exited unexpectedly/m.test(text)) this.#report.emit('stopped', { id: `a worker ended in ${id}` });
  }

  onError(error) {
    const text = textOfError(error);
    const id = error.location ? relative(ROOT, error.location.file) : 'the run';
    this.#noteLostWorker(id, text);
    if (!/^(?:Error: )?No tests found/.test(error.message)) this.#report.emit('error', { id, text });
  }

  onEnd({ status }) {
    if (status === 'interrupted' || status === 'timedout') this.#report.emit('stopped', { id: `Playwright's status is ${status}` });
    if (status === 'failed' && this.config.failOnFlakyTests && this.#tests.some((test) => test.outcome() === 'flaky')) {
      this.#report.emit('error', { id: 'failOnFlakyTests' });
    }
  }

  onExit() {
    const files = [...this.#files];
    const declared = new Map(files.map((file) => [file, []]));
    for (const test of this.#declared) declared.get(test._requireFile)?.push({ title: test.title, line: test.location.line });
    for (const [file, tests] of declared) {
      review(this.#report, file, tests, HABITS);
      for (const snapshot of filesIn(`${file}-snapshots`)) this.#report.loaded(snapshot);
    }
    this.#noteSnapshots(files);
    const leavesOut = (path, { testDir, testIgnore }) => !isBeneath(path, testDir) || fitsAny(path, testIgnore);
    conclude(this.#report, { files, runner: '@playwright/test', isLeftOut: (path) => this.config.projects.every((it) => leavesOut(path, it)) });
  }

  #noteSnapshots(files) {
    // An assertion with a message of its own has that for its title.
    const mentioning = new Set(files.filter((file) => SNAPSHOT.test(textOf(file))));
    const isRewriting = ['all', 'changed'].includes(this.config.updateSnapshots);
    for (const test of this.#tests.filter((it) => this.#withSnapshots.has(it) || mentioning.has(it._requireFile))) {
      const isIgnoring = test.parent.project().ignoreSnapshots ?? lineage(test)[0].parent._fullProject.ignoreSnapshots;
      if (test.outcome() === 'skipped' || !(isRewriting || isIgnoring)) continue;
      return this.#report.emit('problem', { code: 'ASSERTIONS_DISABLED', id: `snapshots are ${isIgnoring ? 'ignored' : 'rewritten to fit'}` });
    }
  }
};
