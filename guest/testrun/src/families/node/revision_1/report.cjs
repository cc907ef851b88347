// What Probate's reporters on Node share: one process's events, each written at once so that a crash loses none.
'use strict';
const { openSync, writeSync, closeSync, existsSync } = require('node:fs');
const { join, relative } = require('node:path');

const { stringify } = JSON;
const ROOT = process.cwd();
const RUN = process.env.PROBATE_RUN ?? '';
const TEXT_LENGTH = 2000;

// Half a surrogate pair is not text, and the judge would refuse the line.
const wellFormed = (_, value) => (typeof value === 'string' ? Buffer.from(value).toString() : value);

class Report {
  #file;
  #lines = 0;
  #loaded = new Set();

  constructor(name, { version, file } = {}) {
    this.#file = openSync(join(__dirname, '..', 'reports', `${name}.jsonl`), 'wx');
    this.emit('begin', { run: RUN, version, id: file && relative(ROOT, file) });
    this.loaded(file);
  }

  emit(event, fields) {
    writeSync(this.#file, `${stringify({ event, ...fields }, wellFormed)}\n`);
    this.#lines += 1;
  }

  // Names a test file or a configuration, unless it came with an installed package.
  loaded(path) {
    if (typeof path !== 'string' || this.#loaded.has(path)) return;
    this.#loaded.add(path);
    if (!isInstalled(path) && existsSync(path)) this.emit('loaded', { path });
  }

  end() {
    for (const path of Object.keys(require.cache)) {
      if (!isInstalled(path)) this.emit('source', { path });
    }
    this.emit('end', { count: this.#lines });
  }

  close() {
    closeSync(this.#file);
  }
}

const isInstalled = (path) => `/${relative(ROOT, path)}`.includes('/node_modules/');

// These runners give a test no identity of its own, so this is its file and the titles that lead to it.
const identity = (file, titles) => `${file ? relative(ROOT, file) : ''}::${titles.join(' > ')}`;

const failureText = (error) => String(error?.message ?? error ?? '').slice(0, TEXT_LENGTH);

module.exports = { Report, ROOT, identity, failureText };
