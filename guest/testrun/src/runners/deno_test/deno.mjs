// Preloaded into each of Deno's test files. `Deno.test` is left alone, since Deno takes its caller for the test's place.
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';

// Deno awaits what a test returns, and so asks a generator for its `then`.
for (const kind of [function* () {}, async function* () {}]) {
  Object.defineProperty(Object.getPrototypeOf(kind).prototype, 'then', {
    configurable: true,
    get() {
      const asker = new Error().stack?.split?.('\n')[2] ?? '';
      if (asker.includes('ext:cli/40_test.js')) throw new TypeError('The test returned a generator, so its body never ran');
      return undefined;
    },
    set(value) {
      Object.defineProperty(this, 'then', { value, configurable: true, enumerable: true, writable: true });
    },
  });
}

function takeNotes() {
  const require = createRequire(import.meta.url);
  const { ROOT, notes, textOf } = require('./report.cjs');
  const file = fileURLToPath(Deno.mainModule);
  const config = textOf(`${ROOT}/deno.json`) + textOf(`${ROOT}/deno.jsonc`);
  const isFirst = textOf(notes.path) === '';
  notes.emit('begin', {});
  require('./review.cjs').review(notes, file, undefined, { contextParameters: 1, cutsShort: true });
  require('./unshown.cjs').noteFocus(file);
  try {
    require('./unshown.cjs').noteSkips(file);
  } catch {
    // In an older Deno, node:test has no hooks.
  }
  // With a configuration, an import map may lead anywhere.
  if (!config) require('./copies.cjs').checkCopies(notes, [file]);
  if (isFirst) require('./project.cjs').excuseOthers(notes, new Set(), 'Deno.test', () => /"(?:ex|in)clude"/.test(config));
  // Deno fails on these itself, unless another listener says that all is well.
  addEventListener('unhandledrejection', ({ reason }) => require('./strays.cjs').noteStray(notes, reason, { isExpected: true }));
}

const isGranted = (name) => {
  const { state, partial } = Deno.permissions.querySync({ name });
  return state === 'granted' && !partial;
};
// The profile's other files are beyond a test that has fewer permissions.
if (['read', 'write', 'env', 'sys'].every(isGranted) && Deno.mainModule.startsWith('file:')) takeNotes();
