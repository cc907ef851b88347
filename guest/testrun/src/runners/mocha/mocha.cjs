// Required into Mocha, and into each of its parallel workers. It loads the other files by itself, since a loader of
// the project's, such as `esm`, may not know their syntax.
'use strict';
const { readFileSync } = require('fs');
const { join } = require('path');
const { compileFunction } = require('vm');

const modules = new Map();

function load(name) {
  if (!name.startsWith('./')) return require(name.replace(/^node:/, ''));
  if (!modules.has(name)) {
    const [filename, own] = [join(__dirname, name), { exports: {} }];
    modules.set(name, own);
    compileFunction(readFileSync(filename, 'utf8'), ['require', 'module', '__dirname'], { filename })(load, own, __dirname);
  }
  return modules.get(name).exports;
}
load.cache = require.cache;

// Code under test may read the command line.
const ownFlag = process.argv.findIndex((word) => word.endsWith(__filename));
if (ownFlag > 0) process.argv.splice(...(process.argv[ownFlag] === __filename ? [ownFlag - 1, 2] : [ownFlag, 1]));

load('./mocha-run.cjs');
