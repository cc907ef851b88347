// Required into Cucumber, and into each of its parallel workers.
'use strict';
const { join, relative, resolve } = require('node:path');
const { judgeResult } = require('./bodies.cjs');
const { checkCopies } = require('./copies.cjs');
const { around, runningPackage, stopSpreading } = require('./hooks.cjs');
const { isNear, pinned } = require('./project.cjs');
const { PROFILE, Report, ROOT, failureText, textOf } = require('./report.cjs');
const { PendingWork, noteStray } = require('./strays.cjs');
const { Scenarios } = require('./cucumber-messages.cjs');

const { name, version, folder, script } = runningPackage();
const library = (file) => require(join(folder, 'lib', file));

// Cucumber takes anything that a step or a hook returns for a pass, but for two words.
function watchSteps(report, onStep = () => {}) {
  let place;
  around(library('runtime/step_runner').default, 'run', (_, proceed, [{ stepDefinition: { uri, line } }]) => {
    place = { id: `${uri}:${line}`, path: resolve(uri), line };
    onStep(place);
    return proceed().finally(() => (place = undefined));
  });
  around(library('user_code_runner').default, 'run', async (_, proceed) => {
    const outcome = await proceed();
    if (place) judgeResult(report, outcome.result, place);
    return outcome;
  });
}

function watchMain() {
  const configFiles = [];
  let report;
  let support = [];
  let hasEnded = false;

  around(library('configuration/from_file'), 'fromFile', (_, proceed, [, cwd, file]) => {
    configFiles.push(resolve(cwd, file));
    return proceed();
  });

  around(library('paths/paths'), 'resolvePaths', async (_, proceed) => {
    const paths = await proceed();
    if (!report || support.length > 0) return paths;
    support = [...paths.requirePaths, ...paths.importPaths];
    for (const file of paths.sourcePaths) report.testFile(file);
    for (const file of [...configFiles, ...support]) report.loaded(file);
    return paths;
  });

  // A step may run a Cucumber of its own, which is none of the run's business.
  around(library('api/run_cucumber'), 'runCucumber', async (_, proceed, given) => {
    if (report) return proceed();
    const [{ runtime, sources }] = given;
    report = new Report('main', { version });
    const scenarios = new Scenarios(report, runtime);
    let work;
    given[2] = (envelope) => scenarios.hear(envelope);
    if (runtime.parallel > 0) process.execArgv.push(`--require=${__filename}`);
    watchSteps(report, ({ path, line }) => (work ??= new PendingWork({ path, line })).enter({ path, line }));
    process.on('uncaughtExceptionMonitor', (error) => hasEnded && noteStray(report, error, { isTestFile: (path) => support.includes(path) }));
    process.prependListener('exit', () => hasEnded && end(sources, work));
    try {
      return await proceed();
    } catch (error) {
      report.emit('error', { id: 'support code could not be loaded, or its hook failed', text: failureText(error.cause ?? error) });
      throw error;
    } finally {
      scenarios.end();
      hasEnded = true;
    }
  });

  function end({ paths }, work) {
    work?.noteForcedExit(report);
    // Only a configuration says where the whole suite lies. What the command's paths leave out narrows the run.
    const isConfigured = paths.length > 0 && !paths.some((path) => pinned().given.includes(path));
    const features = isConfigured ? JSON.parse(textOf(join(PROFILE, 'features.json'))) : [];
    for (const path of features.map((it) => join(ROOT, it))) if (!isNear(path, paths, ROOT)) report.excuse(path);
    for (const path of paths.filter((it) => /(?:^|\/)@[^/]*$/.test(it))) {
      report.loaded(resolve(path));
      report.emit('narrowed', { id: `the scenarios in ${relative(ROOT, path)}` });
    }
    checkCopies(report, support);
    report.expectReports(0);
    report.end();
  }
}

if (name === '@cucumber/cucumber') {
  stopSpreading(__filename);
  if (script.startsWith('bin/')) watchMain();
  else watchSteps({ emit: Report.addendum });
}
