// Reads the events of `node --test`, and deals its files to shards.
'use strict';
const { statSync } = require('node:fs');
const { resolve } = require('node:path');
const { Bodies, rootOf } = require('./node-test-file.cjs');
const { deal, excuseOthers, shard } = require('./project.cjs');
const { Report, ROOT, identity, failureText } = require('./report.cjs');

// Node reports a file as a test when the file has none, when its process fails, and when a top-level hook does.
const isFile = ({ nesting, name, file }) => nesting === 0 && resolve(ROOT, name) === file;
// Otherwise only the file's exit status shows such an error, and an exit handler can change that.
const LATE_ERROR = /^(?:Error|Warning): .* generated asynchronous activity after/s;
const THRESHOLD = /^Error: .* (\w+) coverage does not meet threshold/;
const placeOf = ({ file, line, column, nesting, name }) => JSON.stringify([file, line, column, nesting, name]);
const isSet = (directive) => directive !== undefined && directive !== false;

class Events {
  // Events carry no key, so queued tests are matched with results by their place.
  #queued = new Map();
  #path = [];
  #keys = 0;
  files = new Set();
  declaring = new Set();

  constructor(report) {
    this.report = report;
  }

  listenTo(stream) {
    stream.on('test:enqueue', (data) => (isFile(data) ? this.files.add(data.file) : this.#count(data, 1)));
    stream.on('test:start', (data) => (this.#path[data.nesting] = data));
    stream.on('test:pass', (data) => this.#finish(data, true));
    stream.on('test:fail', (data) => this.#finish(data, false));
    stream.on('test:diagnostic', ({ nesting, message: text }) => {
      const measure = THRESHOLD.exec(text)?.[1];
      if (nesting === 0 && LATE_ERROR.test(text)) this.report.emit('error', { id: 'an error outside any test', text });
      else if (nesting === 0 && measure) this.report.emit('problem', { code: 'THRESHOLD_MISSED', id: `${measure} coverage`, text });
    });
  }

  #announce(id, { file, line }) {
    const key = String(this.#keys++);
    this.report.emit('test', { key, id, path: file, line });
    return key;
  }

  #count(data, change) {
    const place = placeOf(data);
    const waiting = (this.#queued.get(place)?.waiting ?? 0) + change;
    if (waiting > 0) this.#queued.set(place, { waiting, data });
    else this.#queued.delete(place);
  }

  #finish(data, passed) {
    const { report } = this;
    const { error, type, duration_ms: ms, passed_on_attempt: passedBefore } = data.details ?? {};
    const text = passed ? '' : failureText(error?.cause ?? error);
    const isOwnFailure = !passed && error?.failureType !== 'subtestsFailed';
    if (isFile(data)) return isOwnFailure && report.emit('error', { id: identity(data.file, []), text });
    this.#count(data, -1);
    this.declaring.add(data.file);
    report.loaded(data.file);
    const ancestors = this.#path.slice(0, data.nesting);
    const id = identity((ancestors[0] ?? data).file, [...ancestors, data].map(({ name }) => name));
    const result = (event, fields) => report.emit(event, { key: this.#announce(id, data), ms, ...fields });
    if (data.skip === "'only' option not set") report.emit('focus', { id });
    if (passedBefore !== undefined) report.emit('problem', { code: 'BODY_NOT_RUN', id: `${id} has the result of an earlier run` });
    if (type !== 'suite' && (passed ? isSet(data.expectFailure) : isSet(data.todo))) {
      result('xfailed', { text });
    } else if (isSet(data.todo) || (passed && isSet(data.skip))) {
      result('skipped', { text: [data.skip, data.todo].find((reason) => typeof reason === 'string') });
    } else if (type !== 'suite') {
      const kind = ['hookFailed', 'cancelledByParent'].includes(error?.failureType) ? 'INFRASTRUCTURE' : undefined;
      result(passed ? 'passed' : 'failed', { text, kind });
    } else if (isOwnFailure) {
      report.emit('error', { id, text });
    }
  }

  announceUnfinished() {
    for (const { data } of this.#queued.values()) this.#announce(identity(data.file, [data.name]), data);
  }
}

// From Node 21 on each argument is a glob, in which `app/[id]/a.test.js` fits nothing, and says nothing of that.
function takePathsLiterally() {
  if (Number.parseInt(process.versions.node, 10) < 21) return;
  const isPath = (word) => /[*?[(]/.test(word) && !word.includes('\0') && statSync(word, { throwIfNoEntry: false })?.isFile();
  process.argv = process.argv.map((word, index) => (index > 0 && isPath(word) ? word.replace(/[*?[(]/g, '[$&]') : word));
}

// A file's function starts its process. By the next microtask Node has queued every file.
function keepToShard(prototype, ownFiles) {
  const { runInAsyncScope } = prototype;
  prototype.runInAsyncScope = function (...given) {
    const start = () => runInAsyncScope.apply(this, given);
    if (this.constructor.name !== 'FileTest') return start();
    return Promise.resolve().then(() => (ownFiles().has(resolve(ROOT, this.name)) ? start() : this.skip('in another shard')));
  };
}

module.exports = function observeRun(onFirstTest) {
  const report = new Report('main', { version: process.versions.node });
  const events = new Events(report);
  // With --test-isolation=none the tests run in this process.
  const bodies = new Bodies(process.argv[1]);
  let first;
  let here;
  const ownFiles = () => (here ??= deal(report, [...events.files]));
  takePathsLiterally();
  onFirstTest((prototype, test) => {
    first = test;
    bodies.watch(prototype);
    if (shard) keepToShard(prototype, ownFiles);
    const set = (stream) => {
      Object.defineProperty(test, 'reporter', { value: stream, writable: true });
      events.listenTo(stream);
    };
    Object.defineProperty(test, 'reporter', { configurable: true, set });
  });
  process.prependListener('exit', () => {
    const root = first && rootOf(first);
    if (root && !root.reported) return;
    events.announceUnfinished();
    for (const file of ownFiles()) report.testFile(file);
    if (root && events.files.size === 0) bodies.conclude(report, root, [...events.declaring].filter(Boolean));
    // A configuration file may ask for it.
    const ownShard = root?.config?.shard;
    if (ownShard) report.emit('narrowed', { id: `--test-shard=${ownShard.index}/${ownShard.total}` });
    excuseOthers(report, new Set([...events.files, ...events.declaring]), 'node:test', () => false);
    report.expectReports(ownFiles().size);
    report.end();
  });
};
