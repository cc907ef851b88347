// What a run leaves out of the pinned project: the files of other shards, and those that are not this runner's.
'use strict';
const { join, relative, resolve, sep } = require('node:path');
const { PROFILE, ROOT, textOf } = require('./report.cjs');
const { exportsSomething, isNamedAsTest } = require('./review.cjs');

const { parse } = JSON;
const shard = parse(textOf(join(PROFILE, 'shard.json')) || 'null');
// `candidates` are the pinned files that might hold tests, `packages` the folders that have a package.json, and
// `given` the runner's arguments and selectors.
const pinned = () => parse(textOf(join(PROFILE, 'pinned.json')));

const RUNNER = /(?:from|require\(|import)\s*['"](node:test|bun:test|vitest|@jest\/globals|mocha|@playwright\/test|playwright\/test|tape|tap|ava|uvu|qunit|tstyche|tsd|@hapi\/lab|@wdio\/globals|detox)['"]|\b(Deno\.test|cy\.\w+)\(/g;

// Reports every file of the whole run, and returns those that are this shard's.
function deal(report, files) {
  if (!shard) return new Set(files);
  const assigned = new Map(Object.entries(shard.assigned ?? {}));
  const here = new Set();
  let turn = 0;
  for (const file of [...new Set(files)].sort()) {
    const id = relative(ROOT, file);
    if ((assigned.get(id) ?? (turn++ % shard.count) + 1) === shard.index) here.add(file);
    report.emit(here.has(file) ? 'unit' : 'elsewhere', { id });
  }
  return here;
}

// `runner` is the name by which tests import it, and `isLeftOut` asks the configuration about a path.
function excuseOthers(report, reached, runner, isLeftOut) {
  for (const path of pinned().candidates.map((name) => join(ROOT, name)).filter((path) => !reached.has(path))) {
    const text = textOf(path);
    const runners = [...text.matchAll(RUNNER)].map(([, imported, called]) => imported ?? called);
    // Node gives its tests no globals.
    const isForeign = !runners.includes(runner) && (runners.length > 0 || runner === 'node:test');
    const isHelper = exportsSomething(text) && !isNamedAsTest(path);
    if (isForeign || isHelper || path in require.cache || isLeftOut(path)) report.excuse(path);
  }
}

const isBeneath = (path, folder) => (path + sep).startsWith(join(folder, sep));

// Whether a path lies in a folder that one of the globs starts in. A misnamed file does, and another suite does not.
const isNear = (path, globs, from) =>
  globs.some((glob) => isBeneath(path, resolve(from, glob.replace(/[^/]*[*?{([].*|[^/]*\.\w+$/, ''))));

// Enough of a glob to excuse a file by: stars and braces.
function fits(path, glob, from) {
  const parts = { '**/': '(?:.*/)?', '**': '.*', '*': '[^/]*', '?': '.', '{': '(?:', '}': ')', ',': '|' };
  const isBalanced = /^[^{}]*(?:\{[^{}]*\}[^{}]*)*$/.test(glob);
  const pattern = relative(from, resolve(from, glob)).replace(/\*\*\/|\*\*|[^\w/]/g, (part) => parts[part] ?? `\\${part}`);
  return isBalanced && new RegExp(`^(?:${pattern})(?:/|$)`).test(relative(from, path));
}

module.exports = { deal, excuseOthers, fits, isBeneath, isNear, pinned, shard };
