// Required into WebdriverIO's launcher, and into each worker. A file's next attempt is another worker, so the workers
// keep journals, and the launcher makes one report of them.
'use strict';
const { appendFileSync, rmSync } = require('node:fs');
const { basename, dirname, join, relative, resolve } = require('node:path');
const { fileURLToPath, pathToFileURL } = require('node:url');
const { around, conclude, runningPackage, stopSpreading } = require('./hooks.cjs');
const { fits, isNear } = require('./project.cjs');
const { PROFILE, Report, ROOT, failureText, textOf } = require('./report.cjs');

const { stringify } = JSON;
const { name, version, folder, script } = runningPackage();
const load = (file) => import(pathToFileURL(join(folder, file)));
const pathOf = (spec) => (spec.startsWith('file:') ? fileURLToPath(spec) : resolve(spec));
const journalOf = (worker) => join(PROFILE, '..', 'tmp', `wdio-${worker}.jsonl`);

class Observer {
  report = new Report('main', { version });
  #files = new Set();
  #announced = new Set();
  // The workers whose last attempt failed outside any test.
  #troubled = new Set();
  // By worker: its files.
  #running = new Map();
  #waiting = 0;
  #hasFailed = false;

  constructor(launcher) {
    this.launcher = launcher;
  }

  schedule(jobs) {
    this.#waiting += jobs.length;
    for (const file of jobs.flatMap(({ files }) => files.map(pathOf))) {
      this.#files.add(file);
      this.report.testFile(file);
      this.report.loaded(join(dirname(file), '__snapshots__', `${basename(file)}.snap`));
    }
  }

  follow({ cid, specs }, worker) {
    this.#running.set(cid, specs);
    return worker.on('message', (message) => this.#hear(message));
  }

  // A run that is told to stop still shows how far its workers got.
  abandon() {
    for (const [cid, specs] of this.#running) this.finish({ cid, specs, exitCode: 0 });
  }

  #hear({ name: kind, content }) {
    if (kind !== 'snapshot' || !content.some(({ added, updated }) => added + updated > 0)) return;
    this.report.emit('problem', { code: 'ASSERTIONS_DISABLED', id: 'snapshots were written to fit' });
  }

  // Of several capabilities, each adds its browser and its place in the list to an identity.
  #labelOf(cid) {
    const [{ _schedule: schedule }, index] = [this.launcher, Number.parseInt(cid, 10)];
    const { caps } = schedule[index];
    return schedule.length > 1 ? ` [${(caps.alwaysMatch ?? caps).browserName ?? 'capability'} ${index}]` : '';
  }

  finish({ cid, exitCode, specs, retries }) {
    if (!this.#running.delete(cid)) return;
    const { report } = this;
    const entries = textOf(journalOf(cid)).split('\n').slice(0, -1).map((line) => JSON.parse(line));
    rmSync(journalOf(cid), { force: true });
    const has = (wanted) => entries.some(([event]) => event === wanted);
    const willRetry = exitCode !== 0 && retries > 0;
    for (const [event, fields] of entries) {
      const key = fields.key && `${cid} ${fields.key}`;
      if (event === 'test') {
        if (!this.#announced.has(key)) report.emit(event, { ...fields, key, id: fields.id + this.#labelOf(cid) });
        this.#announced.add(key);
        if (this.#troubled.delete(cid)) report.emit('failed', { key, kind: 'INFRASTRUCTURE' });
      } else if (event === 'loaded' || event === 'source') {
        report[event](fields.path);
      } else if (event !== 'done' && (key || !willRetry)) {
        report.emit(event, { ...fields, key });
      }
    }
    if (willRetry) return has('failed') || this.#troubled.add(cid);
    this.#waiting -= 1;
    this.#hasFailed ||= exitCode !== 0;
    if (!has('done')) report.emit('stopped', { id: `the worker for ${relative(ROOT, pathOf(specs[0]))} ended early` });
  }

  end(status) {
    const { report } = this;
    const { configParser, _configFilePath: file, _args: flags } = this.launcher;
    const { rootDir, shard, suites, suite = [], specs = [], exclude = [] } = configParser.getConfig();
    report.loaded(resolve(file));
    // So long as one of the suites is known, WebdriverIO only warns of the others.
    for (const name of [suite].flat().filter((it) => !suites?.[it])) report.emit('unmatched', { id: `--suite ${name}` });
    if (shard?.total > 1) report.emit('narrowed', { id: "WebdriverIO's own shard" });
    // `bail` leaves files out, but only after a failure.
    if (this.#waiting > 0 && !this.#hasFailed) report.emit('stopped', { id: `${this.#waiting} workers did not finish` });
    else if (status && !this.#hasFailed && this.#files.size > 0) report.emit('error', { id: 'onComplete' });
    const globs = [specs].flat(2).map((it) => resolve(rootDir, it));
    const isExcluded = (path) => !flags.exclude && exclude.some((glob) => fits(path, glob, rootDir));
    const isLeftOut = (path) => isExcluded(path) || (!flags.spec && !flags.suite && !isNear(path, globs, ROOT));
    conclude(report, { files: [...this.#files], runner: '@wdio/globals', isLeftOut });
  }
}

function watchLauncher({ Launcher }) {
  let observer;
  around(Launcher.prototype, 'run', async (launcher, proceed) => {
    if (observer) return proceed();
    observer = new Observer(launcher);
    around(launcher, '_runMode', (_, start) => {
      around(launcher.runner, 'run', async (_, create, [order]) => observer.follow(order, await create()));
      return start();
    });
    around(launcher, '_formatSpecs', (_, format) => {
      const jobs = format();
      observer.schedule(jobs);
      return jobs;
    });
    around(launcher, '_endHandler', (_, handle, [exit]) => {
      observer.finish(exit);
      return handle();
    });
    around(launcher, '_exitHandler', (_, handle) => {
      observer.abandon();
      return handle();
    });
    try {
      const status = await proceed();
      observer.end(status);
      return status;
    } catch (error) {
      observer.report.emit('problem', { code: 'UNFINISHED', id: 'the launcher gave up', text: failureText(error) });
      observer.report.end();
      throw error;
    }
  });
}

// Its order is held back until the runner that will get it is watched.
function watchWorker() {
  around(process, 'emit', (_, proceed, [event, order]) => {
    if (event !== 'message' || order?.command !== 'run') return proceed();
    const journal = { emit: (kind, fields = {}) => appendFileSync(journalOf(order.cid), `${stringify([kind, fields])}\n`) };
    load(script).then(({ runner }) => {
      require('./wdio-worker.cjs').watch(runner, journal, order.specs.map(pathOf), folder);
      proceed();
    });
    return true;
  });
}

// The script asks for the same module later, and has much to wait for before it makes a launcher.
if (name === '@wdio/cli') load('build/index.js').then(watchLauncher);
else if (name === '@wdio/local-runner') {
  stopSpreading(__filename);
  watchWorker();
}
