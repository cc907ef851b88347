// Finds tests that import a package of the project by its name, and get an installed copy with other bytes.
'use strict';
const { existsSync, readdirSync, realpathSync } = require('node:fs');
const { createRequire } = require('node:module');
const { dirname, join, relative } = require('node:path');
const { Outline } = require('./outline.cjs');
const { isBeneath, pinned } = require('./project.cjs');
const { ROOT, isInstalled, textOf } = require('./report.cjs');

const { parse } = JSON;
const IMPORT = /\b(?:(import\s+type\s[^;"]{0,999}from)|from|import(?:\s*\()?|require\w*\s*\()\s*"( +)"/g;

// Many a package shows its own name in a comment or a text, while a runner depends on an older copy of it.
function* specifiersIn(text) {
  for (const { 0: all, 1: isOfTypes, 2: name, index } of new Outline(text).code.matchAll(IMPORT)) {
    const end = index + all.length - 1;
    if (!isOfTypes) yield text.slice(end - name.length, end);
  }
}

function manifestIn(folder) {
  try {
    return parse(textOf(join(folder, 'package.json')).trim()) ?? {};
  } catch {
    return {};
  }
}

// Each package of the project for which one of `files` would find another folder. Usually there is none.
function copiesFor(files) {
  const searched = new Set([...new Set(files.map(dirname))].flatMap((folder) => createRequire(join(folder, '_')).resolve.paths('_')));
  const stores = [...searched].filter(existsSync);
  return pinned().packages.map((name) => join(ROOT, name)).flatMap((own) => {
    const { name, exports, dependencies, devDependencies } = manifestIn(own);
    // To depend on a published version of oneself is to ask for it.
    if (typeof name !== 'string' || !name || /^[\d^~]/.test(dependencies?.[name] ?? devDependencies?.[name])) return [];
    const folders = stores.map((store) => join(store, name)).filter(existsSync).map((folder) => realpathSync(folder));
    const others = folders.filter((folder) => !isBeneath(folder, ROOT) || isInstalled(join(folder, '_')));
    return others.map((folder) => ({ name, own, folder, refersToItself: exports !== undefined }));
  });
}

function* codeIn(folder) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    if (entry.isDirectory() && entry.name !== 'node_modules') yield* codeIn(join(folder, entry.name));
    else if (/\.[cm]?[jt]sx?$/.test(entry.name)) yield join(folder, entry.name);
  }
}

// The first file of the copy that is not as the project has it. One that only the copy has counts if it is imported.
function firstDifference({ own, folder }, imported) {
  const twinOf = (file) => join(own, relative(folder, file));
  const differs = (file) => (existsSync(twinOf(file)) ? textOf(twinOf(file)) !== textOf(file) : file === imported);
  return [...codeIn(folder)].find(differs);
}

function byNode(specifier, file) {
  // TypeScript names a source file by what it is compiled to, or without an ending.
  const stem = join(dirname(file), specifier).replace(/\.[cm]?js$/, '');
  const sources = specifier.startsWith('.') && /ts$/.test(file) ? ['.ts', '.mts', '.cts', '/index.ts'].map((end) => stem + end) : [];
  return sources.find(existsSync) ?? createRequire(file).resolve(specifier);
}

// Follows the imports of `files` through the project. It yields each specifier with its file, and is sent the path
// that the runner makes of it, since an alias may well lead back to the source. Nothing means that it found none.
function* search(report, files) {
  const copies = copiesFor(files);
  const reached = new Set(copies.length > 0 ? files : []);
  const compared = new Set();
  for (const file of reached) {
    for (const specifier of specifiersIn(textOf(file))) {
      const named = copies.filter(({ name }) => `${specifier}/`.startsWith(`${name}/`));
      if (named.length === 0 && !specifier.startsWith('.')) continue;
      const path = yield [specifier, file];
      // `require` cannot resolve a package that only has exports for `import`.
      const isIt = (copy) => (path ? isBeneath(path, copy.folder) : !(copy.refersToItself && isBeneath(file, copy.own)));
      const copy = named.find(isIt);
      if (!copy && path && isBeneath(path, ROOT) && !isInstalled(path)) reached.add(path);
      if (!copy || compared.has(copy)) continue;
      compared.add(copy);
      const other = firstDifference(copy, path);
      if (other) report.emit('problem', { code: 'OTHER_SOURCE', id: `${copy.name} is imported from ${relative(ROOT, other)}` });
    }
  }
}

function checkCopies(report, files, resolve = byNode) {
  const steps = search(report, files);
  for (let step = steps.next(); !step.done; ) {
    let path;
    try {
      path = resolve(...step.value);
    } catch {
      // An import that only a bundler understands.
    }
    step = steps.next(path);
  }
}

async function checkCopiesAsync(report, files, resolve) {
  const steps = search(report, files);
  for (let step = steps.next(); !step.done; ) step = steps.next(await resolve(...step.value).catch(() => undefined));
}

module.exports = { checkCopies, checkCopiesAsync };
