// Probate's reporter for Vitest. It reads the runner's tasks, which are alike from Vitest 1 on.
import { realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { basename, dirname, join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';

const require = createRequire(import.meta.url);
const { checkCopiesAsync } = require('./copies.cjs');
const { deal, excuseOthers, fits, isNear, shard } = require('./project.cjs');
const { Report, failureText } = require('./report.cjs');
const { review } = require('./review.cjs');
const { idOf, tasksIn } = require('./vitest-tasks.cjs');

const DIST = join(dirname(createRequire(realpathSync(process.argv[1])).resolve('vitest/package.json')), 'dist');
const { version } = require(join(DIST, '..', 'package.json'));
// Any other may not be Node at all.
const POOLS = ['forks', 'threads', 'vmForks', 'vmThreads'];
const RUNNER = require.resolve('./vitest-file.mjs');
const STATES = { pass: 'passed', fail: 'failed', skip: 'skipped', todo: 'skipped' };

// Vitest forgets which tests a `.only` hid. Without `allowOnly` it leaves this error on the one that did.
const isFocus = (error) => String(error?.message).includes('Unexpected .only modifier');
const serverOf = (project) => project.vite ?? project.server;
const testsIn = (file) => tasksIn(file).filter(({ tasks }) => !tasks);

// From Vitest 5 on, Vite's copy of the configuration has the flags in it too, so the file is read again.
async function ownConfiguration(vitest) {
  const { test, configFile, root, mode } = serverOf(vitest).config;
  if (test !== vitest.config) return test;
  if (!configFile) return undefined;
  const { loadConfigFromFile } = await import(pathToFileURL(createRequire(join(DIST, '_')).resolve('vite')));
  const loaded = await loadConfigFromFile({ command: 'serve', mode }, configFile, root, 'silent', undefined, test.configLoader);
  return loaded.config.test;
}

// A reporter that is named by a flag takes the place of those in the configuration, so they are made here.
async function configuredReporters(vitest) {
  const fromDist = (name) => import(pathToFileURL(join(DIST, name)));
  const builtIn = (await fromDist('node.js')).ReportersMap ?? (await fromDist('reporters.js')).ReportersMap;
  const configured = [(await ownConfiguration(vitest))?.reporters ?? []].flat();
  const usual = process.env.GITHUB_ACTIONS === 'true' ? ['default', 'github-actions'] : ['default'];
  const load = async (name) => (await (vitest.import?.(name) ?? vitest.runner.executeId(name))).default;
  const make = async (entry) => {
    const [name, options = {}] = [entry].flat();
    return typeof name === 'string' ? new (builtIn[name] ?? (await load(name === 'html' ? '@vitest/ui/reporter' : name)))(options) : name;
  };
  return Promise.all((configured.length > 0 ? configured : usual).map(make));
}

export default class {
  #report;
  #whole = new Set();
  #here;
  #announced = new Set();
  #finished = new Set();
  #hasEnded = false;

  async onInit(vitest) {
    this.vitest = vitest;
    this.#report = new Report('main', { version });
    process.env.PROBATE_VITEST = DIST;
    for (const project of [vitest, ...vitest.projects]) {
      const { config } = project;
      const { configFile, configFileDependencies } = serverOf(project).config;
      const files = [configFile, configFileDependencies, config._containerConfigFiles, config.setupFiles, config.globalSetup, config.runner];
      for (const file of files.flat()) this.#report.loaded(file);
      Object.assign(config, { allowOnly: false, includeTaskLocation: true });
      if (!config.browser?.enabled && POOLS.includes(config.pool)) config.runner ??= RUNNER;
    }
    if (vitest.config.testNamePattern) this.#report.emit('narrowed', { id: 'testNamePattern' });
    if (vitest.config.changed) this.#report.emit('narrowed', { id: 'only what changed' });
    if (vitest.config.cliOptions?.lastFailed) this.#report.emit('narrowed', { id: 'only what failed before' });
    if (vitest.config.tagsFilter?.length > 0) this.#report.emit('narrowed', { id: 'tagsFilter' });
    if (shard) this.#keepToShard(vitest.config);
    if (vitest.coverageProvider) this.#watchThresholds(vitest.coverageProvider);
    process.prependListener('exit', () => this.#end());
    if (vitest.reporters.length === 1) {
      const others = await configuredReporters(vitest);
      vitest.reporters.unshift(...others);
      await Promise.all(others.map((reporter) => reporter.onInit?.(vitest)));
    }
  }

  #keepToShard(config) {
    const isHere = (specification) => this.#here.has(specification.moduleId);
    config.passWithNoTests = true;
    config.sequence.sequencer = class extends config.sequence.sequencer {
      sort(specifications) {
        return super.sort(specifications.filter(isHere));
      }
    };
  }

  // Vitest decides on a threshold after its reporters have spoken, and tells only the exit status.
  #watchThresholds(provider) {
    const reportCoverage = provider.reportCoverage.bind(provider);
    provider.reportCoverage = async (...given) => {
      const before = process.exitCode;
      await reportCoverage(...given);
      if (!before && process.exitCode) this.#report.emit('problem', { code: 'THRESHOLD_MISSED', id: 'coverage.thresholds' });
    };
  }

  onTestRunStart(specifications) {
    if (specifications.some(({ testLines }) => testLines?.length > 0)) this.#report.emit('narrowed', { id: 'a line of a test file' });
    this.onPathsCollected(specifications.map(({ moduleId }) => moduleId));
  }

  onPathsCollected(files) {
    if (this.#here) return;
    this.#whole = new Set(files);
    this.#here = deal(this.#report, files);
    for (const file of this.#here) {
      this.#report.testFile(file);
      this.#report.loaded(join(dirname(file), '__snapshots__', `${basename(file)}.snap`));
    }
  }

  onTestModuleCollected({ task }) {
    this.onCollected([task]);
  }

  onCollected(files) {
    for (const file of files) {
      for (const test of testsIn(file).filter(({ id }) => !this.#announced.has(id))) {
        this.#announced.add(test.id);
        this.#report.emit('test', { key: test.id, id: idOf(test, file), path: file.filepath, line: test.location?.line });
      }
    }
  }

  onTestModuleEnd({ task }) {
    this.#conclude(task);
  }

  #conclude(file) {
    if (this.#finished.has(file.id)) return;
    this.#finished.add(file.id);
    this.onCollected([file]);
    for (const task of tasksIn(file)) {
      const errors = task.result?.errors ?? [];
      if (errors.some(isFocus)) this.#report.emit('focus', { id: idOf(task, file) });
      else if (!task.tasks) this.#result(task);
      else for (const error of errors) this.#report.emit('error', { id: idOf(task, file), text: failureText(error) });
    }
    if (file.result?.state !== 'pass') return;
    const tests = testsIn(file).map(({ name, location }) => ({ title: name, line: location?.line }));
    const hidesResults = this.vitest.projects.some(({ config }) => config.runner !== RUNNER);
    review(this.#report, file.filepath, tests, { contextParameters: Infinity, awaitsMatchers: true, cutsShort: true, hidesResults });
  }

  #result({ id: key, mode, fails, result: { state = mode, errors, retryCount, duration, note, hooks } = {} }) {
    const event = state === 'pass' && fails ? 'xfailed' : STATES[state];
    if (!event) return;
    for (let retry = 0; retry < retryCount && !fails; retry += 1) this.#report.emit('failed', { key });
    const kind = Object.values(hooks ?? {}).includes('run') ? 'INFRASTRUCTURE' : undefined;
    this.#report.emit(event, { key, kind, ms: duration, text: state === 'todo' ? state : note ?? failureText(errors?.[0]) });
  }

  onTestRunEnd(modules, errors) {
    return this.onFinished(modules.map(({ task }) => task), errors);
  }

  async onFinished(files, errors) {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    const report = this.#report;
    for (const file of files) this.#conclude(file);
    for (const error of errors) report.emit('error', { id: 'an unhandled error', text: failureText(error) });
    const ran = new Set(files.filter(({ result, mode }) => STATES[result?.state ?? mode]).map(({ filepath }) => filepath));
    // `bail` leaves files out, but only after a failure.
    if (ran.size < this.#here?.size && files.every(({ result }) => result?.state !== 'fail')) {
      report.emit('stopped', { id: `${ran.size} of ${this.#here.size} test files have a result` });
    }
    if (this.vitest.snapshot.summary.updated > 0) {
      report.emit('problem', { code: 'ASSERTIONS_DISABLED', id: 'snapshots were rewritten to fit' });
    }
    for (const project of this.vitest.projects) {
      const { pluginContainer, moduleGraph } = serverOf(project);
      for (const file of moduleGraph.fileToModulesMap.keys()) if (file.startsWith('/')) report.excuse(file);
      const own = files.filter(({ projectName }) => (projectName ?? '') === (project.config.name ?? '')).map(({ filepath }) => filepath);
      await checkCopiesAsync(report, own, async (name, file) => {
        const found = await pluginContainer.resolveId(name, file, { ssr: true });
        return found?.id.startsWith('/') ? found.id.replace(/\?.*/, '') : undefined;
      });
    }
    excuseOthers(report, this.#whole, 'vitest', (path) => this.vitest.projects.every(({ config }) => leavesOut(path, config)));
  }

  #end() {
    // Vitest 2 says nothing more once it has found no test file.
    if (!this.#hasEnded && this.#here) return;
    this.#report.expectReports(0);
    this.#report.end();
  }
}

function leavesOut(path, { root, dir, include, exclude }) {
  const folder = resolve(root, dir ?? '');
  return exclude.some((glob) => fits(path, glob, folder)) || !isNear(path, include, folder);
}
