// Probate's reporter for `node --test`.
'use strict';
const { resolve } = require('node:path');
const { Report, ROOT, identity, failureText } = require('./report.cjs');

// Node reports a file as a test when the file has none, when its process fails, and when a top-level hook does.
const isFile = ({ nesting, name, file }) => nesting === 0 && resolve(ROOT, name) === file;
// Otherwise only the file's exit status shows such an error, and an exit handler can change that.
const isLateError = ({ nesting, message }) => nesting === 0 && /^Error: .* generated asynchronous activity after/s.test(message);
const placeOf = ({ file, line, column, nesting, name }) => JSON.stringify([file, line, column, nesting, name]);

module.exports = async function* probate(events) {
  const report = new Report('main', { version: process.versions.node });
  // Events carry no key, so queued tests are matched with results by their place.
  const queued = new Map();
  const path = [];
  const files = new Set();
  let keys = 0;

  function announce(id) {
    const key = String(keys++);
    report.emit('test', { key, id });
    return key;
  }

  function count(data, change) {
    const place = placeOf(data);
    const waiting = (queued.get(place)?.waiting ?? 0) + change;
    if (waiting > 0) queued.set(place, { waiting, id: identity(data.file, [data.name]) });
    else queued.delete(place);
  }

  function finish(data, passed) {
    const error = data.details?.error;
    const text = passed ? '' : failureText(error?.cause ?? error);
    if (isFile(data)) {
      if (!passed && error?.failureType !== 'subtestsFailed') report.emit('error', { id: identity(data.file, []), text });
      return;
    }
    count(data, -1);
    report.loaded(data.file);
    const ancestors = path.slice(0, data.nesting);
    const id = identity((ancestors[0] ?? data).file, [...ancestors, data].map(({ name }) => name));
    const isExcused = Boolean(data.todo) || data.todo === '' || (passed && data.skip !== undefined && data.skip !== false);
    if (data.skip === "'only' option not set") report.emit('focus', { id });
    if (isExcused) {
      report.emit('skipped', { key: announce(id) });
    } else if (data.details?.type !== 'suite') {
      report.emit(passed ? 'passed' : 'failed', { key: announce(id), text });
    } else if (!passed && error?.failureType !== 'subtestsFailed') {
      report.emit('error', { id, text });
    }
  }

  for await (const { type, data } of events) {
    if (type === 'test:enqueue' && isFile(data)) files.add(data.file);
    else if (type === 'test:enqueue') count(data, 1);
    else if (type === 'test:diagnostic' && isLateError(data)) report.emit('error', { id: 'an error outside any test', text: data.message });
    else if (type === 'test:start') path[data.nesting] = data;
    else if (type === 'test:pass' || type === 'test:fail') finish(data, type === 'test:pass');
  }
  for (const { id } of queued.values()) announce(id);
  for (const file of files) report.loaded(file);
  report.emit('files', { count: files.size });
  report.end();
};
