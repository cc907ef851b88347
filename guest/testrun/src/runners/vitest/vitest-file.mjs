// Vitest's own runner, which here also looks at what each test returns, and for what comes too late to be counted.
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';

const require = createRequire(import.meta.url);
const { judgeResult } = require('./bodies.cjs');
const { Report, identity } = require('./report.cjs');
const { noteStray, watchRejections } = require('./strays.cjs');
const { idOf, tasksIn } = require('./vitest-tasks.cjs');

const fromDist = (name) => import(pathToFileURL(join(process.env.PROBATE_VITEST, name)).href);
const Runner = (await fromDist('index.js')).TestRunner ?? (await fromDist('runners.js')).VitestTestRunner;
const bodyOf = Runner.getTestFn ?? (await fromDist('suite.js')).getFn;
const report = { emit: Report.addendum };
const nextTurn = setImmediate;

// Vitest reports these itself, unless the project listens for them or filters them out.
const strays = watchRejections(() => true);
process.on('uncaughtExceptionMonitor', (error) => strays.set(error, { error }));

const placeOf = (test) => ({ id: idOf(test, test.file), path: test.file.filepath, line: test.location?.line });

export default class extends Runner {
  #declared = new Set();
  #results = new WeakMap();

  extendTaskContext(context) {
    this.#declared.add(context.task);
    return super.extendTaskContext(context);
  }

  async runTask(test) {
    this.#results.set(test, await bodyOf(test)());
  }

  onAfterRunTask(test) {
    if (test.result?.state === 'pass' && !test.fails) judgeResult(report, this.#results.get(test), placeOf(test));
    this.#results.delete(test);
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
