// Preloaded into a confined Vitest. Vite bundles each configuration into a file that it imports and removes, beside
// the configuration or in the nearest node_modules, wherever that is. Here the file is kept in the run's own folder.
'use strict';
const files = require('node:fs/promises');
const Module = require('node:module');
const { basename, join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { isMainThread } = require('node:worker_threads');

const BUNDLE = /\.timestamp-[\da-f-]+\.mjs$/;
const KEPT = join(__dirname, '..', '..', 'tmp');
// A bundle keeps its address, from which its imports are resolved.
const HOOKS = `
  import { readFileSync } from 'node:fs';
  export const resolve = (url, context, next) => (${BUNDLE}.test(url) ? { url, shortCircuit: true } : next(url, context));
  export function load(url, context, next) {
    if (!${BUNDLE}.test(url)) return next(url, context);
    const source = readFileSync(new URL(url.split('/').pop(), ${JSON.stringify(`${pathToFileURL(KEPT)}/`)}));
    return { format: 'module', source, shortCircuit: true };
  }`;

if (isMainThread && !process.env.PROBATE_VITEST) {
  const { mkdir, writeFile } = files;
  let isHooked = false;
  files.mkdir = (path, ...rest) => (basename(String(path)) === '.vite-temp' ? Promise.resolve() : mkdir(path, ...rest));
  files.writeFile = (path, ...rest) => {
    if (!BUNDLE.test(String(path))) return writeFile(path, ...rest);
    if (!isHooked) Module.register(`data:text/javascript,${encodeURIComponent(HOOKS)}`);
    isHooked = true;
    return writeFile(join(KEPT, basename(path)), ...rest);
  };
}
