// Preloaded into `bun test`, whose report says nothing of what a test returned, and leaves out a file without tests.
// Such a file can still mock what the others test, so this lists every module, once the last test file is done.
'use strict';
const { writeFileSync } = require('node:fs');
const { dirname, join } = require('node:path');
const { judgeResult, watched } = require('./bodies.cjs');
const { checkCopies } = require('./copies.cjs');
const { excuseOthers } = require('./project.cjs');
const { PROFILE, ROOT, identity, notes, ownFrames, textOf } = require('./report.cjs');
const { review } = require('./review.cjs');

const { stringify } = JSON;
const { apply } = Reflect;
const { Error } = globalThis;
const titles = new Map();

function watchBody(title, body) {
  const [path, here] = [Bun.main, new Error()];
  const test = {
    title,
    get line() {
      return ownFrames(here).find((frame) => frame.path === path)?.line;
    },
  };
  if (!titles.has(path)) titles.set(path, []);
  titles.get(path).push(test);
  const judge = (result) => result !== undefined && judgeResult(notes, result, { id: identity(path, [title]), path, line: test.line });
  const proxy = watched(body, judge);
  // Bun takes no proxy for a test.
  return Object.defineProperty((...given) => proxy(...given), 'length', { value: body.length });
}

// `test`, and all that is chained to it, such as `test.skipIf(x).each(rows)`.
function watching(declare, owner, isChained) {
  return new Proxy(declare, {
    get(_, name) {
      const isOwn = typeof name === 'string' && !(name in Function.prototype) && typeof declare[name] === 'function';
      return isOwn ? watching(declare[name], declare, /^each$|[iI]f$/.test(name)) : declare[name];
    },
    apply(_, __, [title, ...rest]) {
      if (isChained) return watching(apply(declare, owner, [title, ...rest]));
      // A tail call, so that Bun still finds the test's own line.
      return apply(declare, owner, [title, ...rest.map((it) => (typeof it === 'function' ? watchBody(title, it) : it))]);
    },
  });
}

function conclude() {
  const modules = Object.keys(require.cache);
  const files = modules.filter((path) => titles.has(path) || /^(?!.*\/node_modules\/).*[._](?:test|spec)\.[cm]?[jt]sx?$/.test(path));
  for (const path of files) {
    const isOfNode = textOf(path).includes('node:test');
    review(notes, path, titles.get(path) ?? (isOfNode ? undefined : []), { contextParameters: 0, awaitsMatchers: true, cutsShort: true });
  }
  checkCopies(notes, files, (name, file) => Bun.resolveSync(name, dirname(file)));
  const isNarrowed = /^\s*(?:root|pathIgnorePatterns)\s*=/m.test(textOf(join(ROOT, 'bunfig.toml')));
  excuseOthers(notes, new Set(files), 'bun:test', () => isNarrowed);
  writeFileSync(join(PROFILE, '..', 'reports', 'modules.json'), stringify(modules));
}

if (Bun.isMainThread) {
  const own = require('bun:test');
  notes.emit('begin', {});
  own.afterAll(conclude);
  const [test, it] = [watching(own.test), watching(own.it)];
  own.mock.module('bun:test', () => ({ ...own, test, it }));
}
