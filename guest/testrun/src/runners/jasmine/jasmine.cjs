// Required into Jasmine, and into each of its parallel workers.
'use strict';
const { createRequire } = require('node:module');
const { join, resolve } = require('node:path');
const { around, conclude, runningPackage, stopSpreading } = require('./hooks.cjs');
const { fits, isNear } = require('./project.cjs');
const { Report, ROOT, failureText } = require('./report.cjs');
const { Observer, noteErrors } = require('./jasmine-specs.cjs');

const { name, version, folder, script } = runningPackage();
const library = (file) => require(join(folder, 'lib', file));

function resolved(module) {
  try {
    return createRequire(join(ROOT, 'index.js')).resolve(module);
  } catch {
    return resolve(module);
  }
}

function watchMain() {
  const [Jasmine, Parallel, Base] = ['jasmine', 'parallel_runner', 'runner_base'].map(library);
  let report;
  let config = {};
  let hasEnded = false;
  let reports = 0;
  const configFiles = [];
  const onDone = (result) => {
    noteErrors(report, 'the top suite', result);
    hasEnded = true;
  };

  around(Base.prototype, 'loadSpecificConfigFile_', (_, proceed, [path]) => proceed().then(() => void (report || configFiles.push(resolve(path)))));
  around(Base.prototype, 'loadConfig', (_, proceed, [given]) => {
    if (!report) config = given;
    return proceed();
  });

  // A test may run a Jasmine of its own, which is none of the run's business.
  const execute = (prepare) => async (runner, proceed, [given = []]) => {
    if (report) return proceed();
    report = new Report('main', { version });
    prepare(runner);
    process.prependListener('exit', () => hasEnded && end(runner, given));
    try {
      return await proceed();
    } catch (error) {
      report.emit('error', { id: 'a file could not be loaded, or a global hook failed', text: failureText(error) });
      hasEnded = true;
      throw error;
    }
  };

  function end({ specFiles, helperFiles, requires }, given) {
    for (const file of specFiles) report.testFile(file);
    for (const file of [...configFiles, ...helperFiles, ...requires.map(resolved)]) report.loaded(file);
    // Only a configuration says where the whole suite lies. What the command's paths leave out narrows the run.
    const [globs, from] = [config.spec_files ?? [], resolve(config.spec_dir ?? '')];
    const isExcluded = (path) => globs.some((glob) => glob.startsWith('!') && fits(path, glob.slice(1), from));
    const isLeftOut = (path) => isExcluded(path) || (given.length === 0 && !isNear(path, globs, from));
    conclude(report, { files: specFiles, runner: 'jasmine', isLeftOut, reports });
  }

  around(Jasmine.prototype, 'execute', execute((runner) => {
    const observer = new Observer(runner.env);
    // By now any helper has cleared the reporters.
    around(runner, 'loadSpecs', async (_, proceed) => {
      observer.begin(report, runner.specFiles, onDone);
      await proceed();
      runner.env.addReporter(observer.reporter);
    });
  }));

  around(Parallel.prototype, 'execute', execute((runner) => {
    process.execArgv.push(`--require=${__filename}`);
    const jasmineDone = (result) => {
      // After a failure, files may have been left out.
      if (result.overallStatus !== 'failed') reports = runner.specFiles.length;
      onDone(result);
    };
    runner.addReporter({ reporterCapabilities: { parallel: true }, jasmineDone });
  }));
}

function watchWorker() {
  let observer;
  const { prototype } = library('parallel_worker');
  // Once the helpers load, a worker takes no more reporters.
  around(prototype, 'loadFiles_', (_, proceed) => {
    const env = globalThis.jasmine.getEnv();
    if (!observer) env.addReporter((observer = new Observer(env, { isWorker: true })).reporter);
    return proceed();
  });
  around(prototype, 'runSpecFile', (_, proceed, [file]) => {
    let report;
    // A file that does not load has no report: the main process tells of it.
    const emit = (...given) => (report ??= Report.ofFile(file)).emit(...given);
    observer.begin({ emit, excuse: (path) => emit('excused', { path }) }, [file], () => report.end());
    return proceed();
  });
}

if (name === 'jasmine') {
  stopSpreading(__filename);
  if (script === 'bin/worker.js') watchWorker();
  else watchMain();
}
