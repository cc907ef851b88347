// Follows the specs of one Jasmine environment.
'use strict';
const { judgeResult, watched } = require('./bodies.cjs');
const { framesHere, noteUnawaited } = require('./hooks.cjs');
const { failureText, identity } = require('./report.cjs');
const { review } = require('./review.cjs');

const EVENTS = { passed: 'passed', failed: 'failed', pending: 'skipped', notApplicable: 'skipped' };
const HABITS = { contextParameters: 0, cutsShort: true };

const specsIn = (node) => (node.children ? node.children.flatMap(specsIn) : [node]);
const textOfFailures = ({ failedExpectations }) => failedExpectations.map(failureText).join('\n');

function noteErrors(report, id, result) {
  if (result.failedExpectations.length > 0) report.emit('error', { id, text: textOfFailures(result) });
}

class Observer {
  #topSuite;
  // By a spec's id: the frames of its declaration, and what its function returned.
  #notes = new Map();
  #announced = new Set();
  #excluded = new Set();
  #specs = new Map();

  reporter = {
    reporterCapabilities: { parallel: true },
    jasmineStarted: (info) => this.#start(info),
    specDone: (result) => this.#result(result),
    suiteDone: (result) => noteErrors(this.report, result.fullName, result),
    jasmineDone: (result) => this.#end(result),
  };

  constructor(env, { isWorker } = {}) {
    // A worker is not shown its tree.
    this.#topSuite = () => (isWorker ? { children: [] } : env.topSuite());
    if (!globalThis.it) return;
    for (const name of ['it', 'fit', 'xit']) this.#watch(name);
    // Jasmine counts frames to find a spec's file, and there is now one more.
    const { extraItStackFrames } = env.configuration();
    if (extraItStackFrames !== undefined) env.configure({ extraItStackFrames: extraItStackFrames + 1 });
  }

  // A worker begins again for each file.
  begin(report, files, onDone) {
    Object.assign(this, { report, files: new Set(files), onDone });
    for (const set of [this.#announced, this.#excluded, this.#specs]) set.clear();
  }

  #watch(name) {
    const declare = globalThis[name];
    globalThis[name] = (title, ...rest) => {
      const note = { frames: framesHere() };
      if (typeof rest[0] === 'function') rest[0] = watched(rest[0], (result) => (note.result = result));
      const spec = declare(title, ...rest);
      this.#notes.set(spec.id, note);
      this.#specs.set(spec.id, spec);
      return spec;
    };
  }

  #placeOf(key, filename) {
    const { frames = [] } = this.#notes.get(key) ?? {};
    const { path = filename, line } = frames.find((frame) => this.files.has(frame.path)) ?? frames[0] ?? {};
    return { id: identity(path, [this.#specs.get(key).getFullName()]), path, line };
  }

  #announce(key, filename) {
    if (!this.#announced.has(key)) this.report.emit('test', { key, ...this.#placeOf(key, filename) });
    this.#announced.add(key);
  }

  #start({ numExcludedSpecs }) {
    for (const spec of specsIn(this.#topSuite())) this.#specs.set(spec.id, spec);
    // Jasmine tells which specs a filter leaves out only as it comes to each.
    if (numExcludedSpecs === 0) for (const key of this.#specs.keys()) if (this.#notes.has(key)) this.#announce(key);
  }

  #result(result) {
    const { id: key, status, filename } = result;
    if (!this.#specs.has(key)) this.#specs.set(key, { getFullName: () => result.fullName });
    if (status === 'excluded') return void this.#excluded.add(key);
    this.#announce(key, filename);
    const [place, failures] = [this.#placeOf(key, filename), textOfFailures(result)];
    const text = status === 'failed' ? failures : result.pendingReason || result.notApplicableReason;
    if (EVENTS[status]) this.report.emit(EVENTS[status], { key, text, ms: result.duration });
    // `pending()` wipes out the expectations that failed before it.
    if (status !== 'failed' && failures) this.report.emit('problem', { code: 'ASSERTION_LOST', id: place.id, text: failures });
    if (status === 'passed') judgeResult(this.report, this.#notes.get(key)?.result, place);
  }

  #end(result) {
    const { report } = this;
    const declared = new Map([...this.files].map((file) => [file, []]));
    for (const [key, spec] of this.#specs) {
      if (!this.#excluded.has(key)) this.#announce(key);
      for (const { path, line } of this.#notes.get(key)?.frames ?? []) {
        if (declared.has(path)) declared.get(path).push({ title: spec.description, line });
        else report.excuse(path);
      }
    }
    if (result.incompleteCode === 'focused') report.emit('focus', { id: result.incompleteReason });
    else report.emit('deselected', { count: this.#excluded.size });
    // Specs that were not declared through the globals have no known place.
    const areAllPlaced = [...this.#specs.keys()].every((key) => this.#notes.has(key));
    for (const [file, specs] of declared) {
      review(report, file, areAllPlaced ? specs : undefined, HABITS);
      noteUnawaited(report, file, /expectAsync\(/);
    }
    this.onDone(result);
  }
}

module.exports = { Observer, noteErrors };
