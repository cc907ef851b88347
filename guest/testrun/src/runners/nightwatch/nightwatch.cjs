// Required into Nightwatch, and into each of its workers.
'use strict';
const { join, relative } = require('node:path');
const { around, conclude, runningPackage, stopSpreading } = require('./hooks.cjs');
const { fits, isNear, pinned } = require('./project.cjs');
const { Report, ROOT, failureText } = require('./report.cjs');
const { watchSuites } = require('./nightwatch-suite.cjs');

// The settings that leave files out, and say nothing of it.
const FILTERS = ['filename_filter', 'filter', 'skipgroup', 'skiptags', 'tag_filter'];
const { NODE_OPTIONS, PROBATE_NIGHTWATCH: ofWorker } = process.env;
const { name, version, folder } = ofWorker ? { folder: ofWorker } : runningPackage();
const library = (file) => require(join(folder, 'lib', file));

function watchMain() {
  let report;
  let modules = [];

  // A worker's script is not always Nightwatch's own.
  around(library('runner/test-runners/default').prototype, 'runConcurrent', (_, proceed) => {
    Object.assign(process.env, { NODE_OPTIONS, PROBATE_NIGHTWATCH: folder });
    return proceed();
  });

  // To read its tags, Nightwatch loads a file, and leaves it out if that fails.
  const broken = new Set();
  around(library('testsuite/context').prototype, 'init', (context, proceed) =>
    proceed().catch((error) => {
      broken.add(context.modulePath);
      throw error;
    }));
  around(library('runner/matchers/tags').prototype, 'loadModule', async (_, proceed, [file]) => {
    const context = await proceed();
    if (broken.has(file)) report?.emit('stopped', { id: `${relative(ROOT, file)} could not be loaded, and was left out` });
    return context;
  });

  around(library('runner/cli/cli').prototype, 'runTests', async (cli, proceed) => {
    if (report) return proceed();
    report = new Report('main', { version });
    const type = cli.testRunner?.type;
    if (type !== 'nightwatch') report.emit('stopped', { id: `only Nightwatch's own runner is observed, and this is ${type}` });
    around(cli, 'getTestsFiles', async (_, find) => {
      const found = await find();
      modules = Object.values(found).flat();
      return found;
    });
    try {
      return await proceed();
    } catch (error) {
      if (!/^No test(?:s defined| source)/.test(error?.message)) report.emit('error', { id: 'the run', text: failureText(error) });
      throw error;
    } finally {
      process.prependListener('exit', () => end(cli));
    }
  });

  function end({ argv, processListener, test_settings: settings }) {
    for (const file of modules) report.testFile(file);
    report.loaded(argv.config);
    for (const filter of FILTERS) if (settings[filter]?.length > 0) report.emit('narrowed', { id: filter });
    // Only a configuration says where the whole suite lies. What the command's paths leave out narrows the run.
    const folders = [settings.src_folders ?? []].flat().filter((it) => !pinned().given.includes(it));
    const isExcluded = (path) => [settings.exclude ?? []].flat().some((glob) => [ROOT, ...folders].some((from) => fits(path, glob, from)));
    const isLeftOut = (path) => isExcluded(path) || (folders.length > 0 && !isNear(path, folders, ROOT));
    // After a failure, files may have been left out.
    conclude(report, { files: modules, runner: 'nightwatch', isLeftOut, reports: processListener.exitCode ? 0 : modules.length });
  }
}

if (ofWorker || name === 'nightwatch') {
  stopSpreading(__filename);
  delete process.env.PROBATE_NIGHTWATCH;
  // Its modules import each other in circles, which only resolve from here.
  library('index');
  watchSuites(library, { cutsShort: Boolean(ofWorker) });
  if (!ofWorker) watchMain();
}
