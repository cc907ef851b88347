// Sees each test as its file declares it. A reporter gets only those that `.only` and the filters have left.
'use strict';
const { around } = require('./hooks.cjs');

const loaded = (ending) => Object.values(require.cache).find(({ filename }) => ending.test(filename))?.exports;

// Returns false if Playwright's modules are not loaded yet.
function watchDeclarations(onTest, onFile = () => {}) {
  const globals = loaded(/\/playwright\/lib\/(?:common\/)?globals\.js$/);
  const { Suite } = loaded(/\/playwright\/lib\/common\/test\.js$/) ?? loaded(/\/playwright\/lib\/common\/index\.js$/)?.test ?? {};
  if (!globals || !Suite) return false;
  around(Suite.prototype, '_addTest', (_, proceed, [test]) => {
    proceed();
    // At other times it is a copy, for a project.
    if (globals.currentlyLoadingFileSuite()) onTest(test);
  });
  // This is asked of every file that has loaded, with tests or without.
  around(Suite.prototype, 'allTests', (suite, proceed) => {
    if (suite.type === 'file' && !suite.parent) onFile(suite._requireFile);
    return proceed();
  });
  return true;
}

module.exports = { watchDeclarations };
