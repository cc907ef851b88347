// Vitest's own runner, which here also looks at what each test returns, and for what comes too late to be counted.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';

const require = createRequire(import.meta.url);
const { judgeResult, passOn } = require('./bodies.cjs');
const { Report, identity } = require('./report.cjs');
const { noteStray, watchRejections } = require('./strays.cjs');
const { idOf, tasksIn } = require('./vitest-tasks.cjs');

const fromDist = (name) => import(pathToFileURL(join(process.env.PROBATE_VITEST, name)).href);
const Runner = (await fromDist('index.js')).TestRunner ?? (await fromDist('runners.js')).VitestTestRunner;
const { getFn: bodyOf, getCurrentSuite } = Runner.getTestFn ? { getFn: Runner.getTestFn } : await fromDist('suite.js');
const dropsResults = Number.parseInt(require(join(process.env.PROBATE_VITEST, '..', 'package.json')).version, 10) < 3;
const report = { emit: Report.addendum };
const nextTurn = setImmediate;

// Vitest reports these itself, unless the project listens for them or filters them out.
const strays = watchRejections(() => true);
process.on('uncaughtExceptionMonitor', (error) => strays.set(error, { error }));

const placeOf = (test) => ({ id: idOf(test, test.file), path: test.file.filepath, line: test.location?.line });

const results = new WeakMap();
const watchedSuites = new WeakSet();

// Vitest reads a function's text for the fixtures that it asks for.
const watched = (body) =>
  Object.assign((context) => passOn(body(context), true, (result) => results.set(context.task, result)), { toString: () => body.toString() });

// Before Vitest 3, only a test's own function has its result. `suite` collects those, and the suites within it.
function watchBodies(suite) {
  if (watchedSuites.has(suite)) return;
  watchedSuites.add(suite);
  const declare = suite.test.fn;
  suite.test.fn = function (name, ...rest) {
    return declare.call(this, name, ...rest.map((it) => (typeof it === 'function' ? watched(it) : it)));
  };
  const push = (task) => {
    if (task.type === 'collector') watchBodies(task);
    return Array.prototype.push.call(suite.tasks, task);
  };
  Object.defineProperty(suite.tasks, 'push', { value: push });
}

export default class extends Runner {
  #declared = new Set();

  importFile(...given) {
    if (dropsResults) watchBodies(getCurrentSuite());
    return super.importFile(...given);
  }

  extendTaskContext(context) {
    this.#declared.add(context.task);
    return super.extendTaskContext(context);
  }

  async runTask(test) {
    const result = await bodyOf(test)();
    if (!dropsResults) results.set(test, result);
  }

  onAfterRunTask(test) {
    if (test.result?.state === 'pass' && !test.fails) judgeResult(report, results.get(test), placeOf(test));
    results.delete(test);
    return super.onAfterRunTask(test);
  }

  async onAfterRunFiles(files) {
    // Node tells of a rejection only when the microtasks have run out.
    await nextTurn();
    for (const { error } of strays.values()) noteStray(report, error, { isExpected: true });
    strays.clear();
    for (const task of files.flatMap(tasksIn)) this.#declared.delete(task);
    // A suite that throws takes its tests with it, and is a failure already.
    for (const { name, mode } of files.every(({ result }) => result?.state !== 'fail') ? this.#declared : []) {
      if (mode === 'run' || mode === 'only') report.emit('problem', { code: 'DECLARED_LATE', id: identity(files[0].filepath, [name]) });
    }
    this.#declared.clear();
    return super.onAfterRunFiles(files);
  }
}
