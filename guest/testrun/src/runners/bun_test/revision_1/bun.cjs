// Preloaded into `bun test`, whose report leaves out a file without tests. Such a file can still mock what the
// others test, so this lists every module, once the last test file is done.
'use strict';
const { writeFileSync } = require('node:fs');
const { join } = require('node:path');

const { stringify } = JSON;
const report = join(__dirname, '..', 'reports', 'modules.json');

if (Bun.isMainThread) {
  require('bun:test').afterAll(() => writeFileSync(report, stringify(Object.keys(require.cache))));
}
