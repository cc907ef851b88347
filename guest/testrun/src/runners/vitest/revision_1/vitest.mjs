// Probate's reporter for Vitest.
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';

const { Report, identity, failureText } = createRequire(import.meta.url)('./report.cjs');

// Vitest forgets which tests a `.only` hid. With --allowOnly=false it leaves this error on the one that did.
const isFocus = (error) => String(error?.message).includes('Unexpected .only modifier');

function idOf(entity) {
  const titles = [];
  for (let step = entity; step.type !== 'module'; step = step.parent) titles.unshift(step.name);
  const id = identity((entity.module ?? entity).moduleId, titles);
  return entity.project.name ? `[${entity.project.name}] ${id}` : id;
}

export default class {
  #report;
  #files = 0;
  #announced = new Set();
  #finished = new Set();

  onInit(vitest) {
    this.#report = new Report('main', { version: vitest.version });
    this.vitest = vitest;
  }

  onTestRunStart(specifications) {
    this.#files = specifications.length;
    for (const { vite, config } of [this.vitest, ...this.vitest.projects]) {
      const { configFile, configFileDependencies } = vite.config;
      for (const file of [configFile, configFileDependencies, config.setupFiles, config.globalSetup].flat()) {
        this.#report.loaded(file);
      }
    }
    for (const { moduleId: file } of specifications) {
      this.#report.loaded(file);
      this.#report.loaded(join(dirname(file), '__snapshots__', `${basename(file)}.snap`));
    }
  }

  onTestModuleCollected(module) {
    for (const test of module.children.allTests()) {
      if (!this.#announced.has(test.id)) this.#report.emit('test', { key: test.id, id: idOf(test) });
      this.#announced.add(test.id);
    }
  }

  onTestModuleEnd(module) {
    if (this.#finished.has(module.id)) return;
    this.#finished.add(module.id);
    this.onTestModuleCollected(module);
    for (const suite of [module, ...module.children.allSuites()]) {
      for (const error of suite.errors()) {
        this.#report.emit(isFocus(error) ? 'focus' : 'error', { id: idOf(suite), text: failureText(error) });
      }
    }
    for (const test of module.children.allTests()) {
      const { state, errors } = test.result();
      if (errors?.some(isFocus)) {
        this.#report.emit('focus', { id: idOf(test) });
      } else if (state !== 'pending') {
        for (let retry = 0; retry < test.diagnostic()?.retryCount; retry += 1) this.#report.emit('failed', { key: test.id });
        this.#report.emit(state, { key: test.id, text: failureText(errors?.[0]) });
      }
    }
  }

  onTestRunEnd(modules, errors, reason) {
    for (const module of modules) this.onTestModuleEnd(module);
    for (const error of errors) this.#report.emit('error', { id: 'an unhandled error', text: failureText(error) });
    const ran = modules.filter((module) => !['queued', 'pending'].includes(module.state())).length;
    // `bail` leaves files out, but only after a failure.
    if (ran < this.#files && modules.every((module) => module.ok())) {
      this.#report.emit('stopped', { id: `${ran} of ${this.#files} test files have a result (${reason})` });
    }
    this.#report.end();
  }
}
