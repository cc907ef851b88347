// Required into AVA's main process, where it hears all that the workers say.
'use strict';
const { isAbsolute, join, relative, resolve } = require('node:path');
const { pathToFileURL } = require('node:url');
const { around, conclude, runningPackage, stopSpreading } = require('./hooks.cjs');
const { fits, isNear } = require('./project.cjs');
const { Report, ROOT, failureText, identity } = require('./report.cjs');
const { review } = require('./review.cjs');

const { name, version, folder } = runningPackage();
const ERRORS = ['hook-failed', 'internal-error', 'line-number-selection-error', 'missing-ava-import', 'shared-worker-error', 'timeout', 'uncaught-exception', 'unhandled-rejection', 'worker-failed'];
const HABITS = { contextParameters: Infinity };

function textOfError(error) {
  if (!error) return undefined;
  const details = (error.formattedDetails ?? []).flatMap(({ label, formatted }) => [label, formatted]);
  return failureText([error.originalError?.message ?? error.message, error.formattedError, ...details, error.stack].filter(Boolean).join('\n'));
}

class Observer {
  report = new Report('main', { version });
  // By file: the tests that it declared, each with its title and line.
  #declared = new Map();
  #places = new Map();
  #finished = new Set();
  #hasFailed = false;

  start({ files, status }, { parallelRuns }) {
    for (const file of files) {
      this.report.testFile(file);
      this.#declared.set(file, []);
    }
    if (parallelRuns?.totalRuns > 1) this.report.emit('narrowed', { id: "AVA's own part of a parallel build" });
    // Its listeners are called late, and the last of them after the run is over.
    around(status, 'emitStateChange', (_, proceed, [event]) => {
      this.#hear(event);
      return proceed();
    });
  }

  #hear({ type, testFile: file, title, err, duration: ms, knownFailing, ...rest }) {
    const { report } = this;
    const key = identity(file, [title]);
    this.#hasFailed ||= type === 'test-failed' || ERRORS.includes(type);
    if (ERRORS.includes(type)) return report.emit('error', { id: file ? identity(file, [title ?? type]) : type, text: textOfError(err) });
    switch (type) {
      case 'probate':
        return report.emit(rest.event, rest.fields);
      case 'declared-test':
        this.#places.set(key, rest.place);
        return this.#declared.get(file).push({ title, line: rest.place?.line });
      case 'selected-test':
        report.emit('test', { id: key, path: file, ...this.#places.get(key) });
        return (rest.skip || rest.todo) && report.emit('skipped', { key, text: rest.todo ? 'todo' : undefined });
      case 'test-passed':
        return report.emit(knownFailing ? 'xfailed' : 'passed', { key, ms });
      case 'test-failed':
        return report.emit('failed', { key, ms, text: textOfError(err) });
      case 'process-exit':
        return report.emit('stopped', { id: `${relative(ROOT, file)} called process.exit()` });
      case 'accessed-snapshots':
        return report.loaded(rest.filename);
      case 'touched-files':
        return file && rest.files.changedFiles.length > 0 && report.emit('problem', { code: 'ASSERTIONS_DISABLED', id: 'snapshots were written to fit' });
      case 'worker-finished':
        return this.#finished.add(file);
    }
  }

  end({ globs, projectDir, require: required }) {
    const { report } = this;
    for (const [file, tests] of this.#declared) {
      if (this.#finished.has(file)) review(report, file, tests, HABITS);
      // `--fail-fast` leaves files out, but only after a failure.
      else if (!this.#hasFailed) report.emit('stopped', { id: `${relative(ROOT, file)} did not finish` });
    }
    for (const [path] of required) if (path.startsWith('.') || isAbsolute(path)) report.loaded(resolve(projectDir, path));
    const isExcluded = (path) => globs.filePatterns.some((glob) => glob.startsWith('!') && fits(path, glob.slice(1), projectDir));
    // AVA takes these for helpers.
    const isHelper = (path) => /(?:^|\/)_(?!_tests__\/)/.test(relative(projectDir, path));
    const isLeftOut = (path) => isExcluded(path) || isHelper(path) || !isNear(path, globs.filePatterns, projectDir);
    conclude(report, { files: [...this.#declared.keys()], runner: 'ava', isLeftOut });
  }
}

function watch({ default: Api }) {
  around(Api.prototype, 'run', async (api, proceed) => {
    const observer = new Observer();
    // The cache only puts the files first that failed last time, and it lies in the root.
    api.options.cacheEnabled = false;
    api.options.require.unshift([require.resolve('./ava-file.cjs'), folder]);
    api.on('run', (plan) => observer.start(plan, api.options));
    const status = await proceed();
    observer.end(api.options);
    return status;
  });
}

if (name === 'ava') {
  stopSpreading(__filename);
  // The script asks for the same module later, and reads its configuration before it runs anything.
  import(pathToFileURL(join(folder, 'lib/api.js'))).then(watch);
}
