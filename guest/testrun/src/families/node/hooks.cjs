// For the reporters that get into a runner by wrapping its own classes.
'use strict';
const { existsSync, realpathSync } = require('node:fs');
const { basename, dirname, join } = require('node:path');
const { isMainThread } = require('node:worker_threads');
const { checkCopies } = require('./copies.cjs');
const { Outline } = require('./outline.cjs');
const { excuseOthers } = require('./project.cjs');
const { ownFrames, textOf } = require('./report.cjs');

const { Error } = globalThis;
const { parse } = JSON;
// Enough to get from a declaration, through any helpers, to the test file.
const FRAMES = 24;

// The package whose script this process runs, and that script's path in it.
function runningPackage() {
  // A loader's thread preloads the same files.
  const script = isMainThread && [process.argv[1], `${process.argv[1]}.js`].find(existsSync);
  const path = script ? realpathSync(script) : '/';
  for (let folder = dirname(path); folder !== dirname(folder); folder = dirname(folder)) {
    const { name, version } = manifestIn(folder);
    if (name) return { name, version, folder, script: path.slice(folder.length + 1) };
  }
  return {};
}

function manifestIn(folder) {
  try {
    return parse(textOf(join(folder, 'package.json'))) ?? {};
  } catch {
    return {};
  }
}

// Keeps a preloaded file out of the processes that the tests start, which may be this runner again.
function stopSpreading(file) {
  const isOwn = (path) => basename(path) === basename(file);
  const options = process.env.NODE_OPTIONS?.replace(/--require "((?:[^"\\]|\\.)*)" ?/g, (all, path) => (isOwn(path) ? '' : all));
  if (options) process.env.NODE_OPTIONS = options;
  else delete process.env.NODE_OPTIONS;
  process.execArgv = process.execArgv.filter((word) => word !== `--require=${file}`);
}

// The wrapper gets the object, a function that calls the method, and the arguments, which it may change in place.
function around(owner, name, wrapper) {
  const original = owner[name];
  if (typeof original !== 'function') throw new Error(`Probate's reporter does not fit this version of the runner, which lacks \`${name}\``);
  owner[name] = function (...given) {
    return wrapper(this, () => original.apply(this, given), given);
  };
}

// The project's own frames of the present call, the innermost first.
function framesHere() {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = FRAMES;
  const here = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  return ownFrames(here);
}

// `call` is a pattern for the start of an assertion that gives a promise. It is dropped where it starts a statement.
function noteUnawaited(report, path, call) {
  const file = new Outline(textOf(path));
  for (const { index } of file.code.matchAll(new RegExp(`(?=${call.source})(?<=[;{}]\\s*|\\)[ \\t\\r]*\\n\\s*)`, 'g'))) {
    const [statement] = file.statements({ start: index, end: file.code.length });
    if (!file.shapeOf(statement).includes('.then(')) report.emit('suspect', { suspicion: 'MISSING_AWAIT', path, line: file.lineAt(index) });
  }
}

// Ends the main report. `runner` and `isLeftOut` are as for `excuseOthers`, and `reports` is how many files have their own.
function conclude(report, { files, runner, isLeftOut = () => false, reports = 0 }) {
  excuseOthers(report, new Set(files), runner, isLeftOut);
  checkCopies(report, files);
  report.expectReports(reports);
  report.end();
}

module.exports = { around, conclude, framesHere, noteUnawaited, runningPackage, stopSpreading };
