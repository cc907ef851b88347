// What Probate's reporters on Node share: one process's events, each written at once so that a crash loses none.
// Tests replace globals and mock the file system, so what is needed of either is taken here, before any test loads.
'use strict';
const { appendFileSync, openSync, writeSync, closeSync, existsSync, readdirSync, readFileSync } = require('node:fs');
const { join, relative } = require('node:path');
const { fileURLToPath } = require('node:url');
const { stripVTControlCharacters, toUSVString } = require('node:util');

const { stringify } = JSON;
const { hrtime: { bigint: now }, pid } = process;
const PROFILE = join(__dirname, '..');
const REPORTS = join(PROFILE, '..', 'reports');
const ROOT = process.cwd();
const RUN = process.env.PROBATE_RUN ?? '';
const TEXT_LENGTH = 8000;
const ADDENDUM = 'file-addendum-';

// Half a surrogate pair is not text, and the judge would refuse the line.
const encoded = (value) => stringify(typeof value === 'string' ? toUSVString(value) : value);
const uniqueName = () => `${pid}-${require('node:worker_threads').threadId}-${now()}`;
const installed = new Map();

// It is asked of every frame of every test's stack.
function isInstalled(path) {
  if (!installed.has(path)) installed.set(path, path.startsWith(PROFILE) || `/${relative(ROOT, path)}`.includes('/node_modules/'));
  return installed.get(path);
}

function lineOf(event, fields) {
  let line = `{"event":"${event}"`;
  for (const name of Object.keys(fields)) {
    if (fields[name] !== undefined && fields[name] !== null) line += `,"${name}":${encoded(fields[name])}`;
  }
  return `${line}}\n`;
}

class Report {
  #file;
  #lines = 0;
  #unwritten = '';
  #named = new Set();
  #hasEnded = false;

  constructor(name, { version, file } = {}) {
    this.#file = openSync(join(REPORTS, `${name}.jsonl`), 'wx');
    this.emit('begin', { run: RUN, version, id: file && relative(ROOT, file) });
    this.testFile(file);
  }

  static ofFile(file) {
    return new Report(`file-${uniqueName()}`, { file });
  }

  // For what a process learns when it has no report open.
  static addendum(event, fields) {
    const report = new Report(ADDENDUM + uniqueName());
    report.emit(event, fields);
    report.end();
  }

  emit(event, fields) {
    if (this.#hasEnded) return Report.addendum(event, fields);
    this.#unwritten += lineOf(event, fields);
    this.#lines += 1;
    try {
      writeSync(this.#file, this.#unwritten);
      this.#unwritten = '';
    } catch {
      // mock-fs reaches beneath `fs`. The line goes out with the next, and a report that stays short has no end mark.
    }
  }

  #name(event, path) {
    if (typeof path !== 'string' || this.#named.has(event + path)) return;
    this.#named.add(event + path);
    this.emit(event, { path });
  }

  // Wherever it lies, it must be pinned.
  testFile(path) {
    this.#name('loaded', path);
  }

  // Names a configuration or a setup file, unless it came with an installed package.
  loaded(path) {
    if (typeof path === 'string' && !isInstalled(path) && existsSync(path)) this.#name('loaded', path);
  }

  source(path) {
    if (!isInstalled(path)) this.#name('source', path);
  }

  excuse(path) {
    this.#name('excused', path);
  }

  // The main report's last words: how many others there must be.
  expectReports(ofFiles) {
    this.emit('files', { count: ofFiles + readdirSync(REPORTS).filter((name) => name.startsWith(ADDENDUM)).length });
  }

  end() {
    for (const path of Object.keys(require.cache)) this.source(path);
    this.emit('end', { count: this.#lines });
    this.#hasEnded = true;
    closeSync(this.#file);
  }
}

// For a runner that has a report of its own: only what that lacks, from any number of threads.
const notes = {
  path: join(REPORTS, 'notes.jsonl'),
  emit: (event, fields) => appendFileSync(notes.path, lineOf(event, fields)),
  excuse: (path) => notes.emit('excused', { path }),
};

// These runners give a test no identity of its own, so this is its file and the titles that lead to it.
const identity = (file, titles) => `${file ? relative(ROOT, file) : ''}::${titles.join(' > ')}`;

function failureText(error) {
  try {
    const message = String(error?.message ?? error ?? '');
    const stack = typeof error?.stack === 'string' ? error.stack : '';
    return stripVTControlCharacters(stack.includes(message) ? stack : `${message}\n${stack}`).slice(0, TEXT_LENGTH);
  } catch {
    return 'a value was thrown that cannot be shown';
  }
}

// The places in an error's stack that are the project's own, the innermost first.
function ownFrames(error) {
  const stack = typeof error?.stack === 'string' ? error.stack : '';
  const frames = [...stack.matchAll(/^\s+at (?:async )?(?:[^/]*\()?((?:file:\/\/)?\/.*?)(?:\?[^/\n]*)?:(\d+)(?::\d+)?\)?$/gm)];
  return frames
    .map(([, path, line]) => ({ path: path.startsWith('file:') ? fileURLToPath(path) : path, line: Number(line) }))
    .filter(({ path }) => !isInstalled(path));
}

// Empty if the file is not there.
function textOf(path) {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return '';
  }
}

module.exports = { Report, PROFILE, ROOT, identity, failureText, isInstalled, notes, ownFrames, textOf };
