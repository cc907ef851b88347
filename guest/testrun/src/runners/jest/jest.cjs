// Preloaded into Jest and its workers. Flags would replace the project's reporters, and a test runner in the
// configuration would change the key of every cached transform, so both are added as Jest loads them.
'use strict';
const Module = require('node:module');

const runnerAt = (path) => /\/(jest-circus(?=\/(?:build\/)?runner\.js$)|jest-jasmine2(?=\/build\/index\.js$))/.exec(path)?.[1];
const load = Module._load;
let isConfigured = false;

// What the tests start is not part of the run.
function hideFromChildren(environment) {
  const rest = environment.NODE_OPTIONS?.replace(/ ?--require[ =]"?(?:[^"]*\/)?profile\/node_modules\/jest\.cjs"?/, '').trim();
  if (rest) environment.NODE_OPTIONS = rest;
  else delete environment.NODE_OPTIONS;
}

Module._load = function (request, parent, ...rest) {
  const loaded = load.call(this, request, parent, ...rest);
  if (request === 'jest-config' && !isConfigured && /@jest\/core\//.test(parent?.filename)) {
    isConfigured = true;
    const readConfigs = (...given) => require('./jest-run.cjs').join(loaded.readConfigs(...given), parent.filename);
    return { ...loaded, readConfigs };
  }
  const runner = runnerAt(request);
  if (runner) {
    const run = (globalConfig, config, environment, ...others) => {
      for (const owner of [process, environment.global.process]) hideFromChildren(owner?.env ?? {});
      return require('./jest-file.cjs')(loaded.default ?? loaded, require(`./${runner}.cjs`), globalConfig, config, environment, ...others);
    };
    return Object.assign(run, { __esModule: true, default: run });
  }
  return loaded;
};
