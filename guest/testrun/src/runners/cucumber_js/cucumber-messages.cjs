// Turns Cucumber's messages into events. A scenario is a test, and so is each row of an outline's examples.
'use strict';
const { resolve } = require('node:path');
const { failureText, identity } = require('./report.cjs');

const FAILING = ['FAILED', 'AMBIGUOUS', 'UNDEFINED'];
// Gherkin takes a scenario whose keyword is misspelt for a description.
const STEPS = /^[ \t]*(?:Given|When) .*\n(?:[ \t]*(?:When|And|But) .*\n)*[ \t]*Then /m;

const milliseconds = ({ seconds, nanos }) => seconds * 1e3 + nanos / 1e6;

class Scenarios {
  // By the id of a node of Gherkin: its titles and its line.
  #nodes = new Map();
  #pickles = new Map();
  #cases = new Map();
  // The attempts that have started and not finished.
  #attempts = new Map();
  #hasStarted = false;

  constructor(report, { dryRun, strict }) {
    Object.assign(this, { report, dryRun, strict });
    if (dryRun) report.emit('problem', { code: 'ASSERTIONS_DISABLED', id: 'a dry run calls no step' });
  }

  hear(envelope) {
    const [[kind, message]] = Object.entries(envelope);
    this[kind]?.(message);
  }

  parseError({ source, message }) {
    this.report.emit('error', { id: source.uri, text: message });
  }

  gherkinDocument({ uri, feature }) {
    const path = resolve(uri);
    const suspect = (suspicion, node, id) => this.report.emit('suspect', { suspicion, path, line: node?.location.line, id });
    const visit = (node, outer) => {
      const titles = [...outer, node.name];
      if (STEPS.test(node.description)) suspect('NOT_COLLECTED', node, 'its description holds steps');
      if (node.steps) this.#nodes.set(node.id, { titles: outer, line: node.location.line });
      const rows = node.examples?.flatMap(({ tableBody }) => tableBody) ?? [];
      for (const row of rows) this.#nodes.set(row.id, { titles: outer, line: row.location.line });
      if (node.examples?.length > 0 && rows.length === 0) suspect('NOT_COLLECTED', node, 'its examples have no rows');
      for (const { scenario, rule } of node.children ?? []) if (scenario ?? rule) visit(scenario ?? rule, titles);
    };
    if (feature?.children.some(({ scenario, rule }) => scenario ?? rule)) visit(feature, []);
    else suspect('FILE_WITHOUT_TESTS', feature);
  }

  pickle(pickle) {
    this.#pickles.set(pickle.id, pickle);
  }

  testRunStarted() {
    this.#hasStarted = true;
  }

  testCase({ id: key, pickleId, testSteps }) {
    const { uri, name, astNodeIds, steps } = this.#pickles.get(pickleId);
    const { titles, line } = this.#nodes.get(astNodeIds.at(-1));
    const id = identity(resolve(uri), [...titles, name]);
    this.#cases.set(key, { id, isEmpty: steps.length === 0, hooks: new Set(testSteps.filter((it) => it.hookId).map((it) => it.id)) });
    this.report.emit('test', { key, id, path: resolve(uri), line });
  }

  testCaseStarted({ id, testCaseId }) {
    this.#attempts.set(id, { key: testCaseId, results: [] });
  }

  testStepFinished({ testCaseStartedId, testStepId, testStepResult }) {
    this.#attempts.get(testCaseStartedId).results.push({ testStepId, ...testStepResult });
  }

  testCaseFinished({ testCaseStartedId }) {
    const { key, results } = this.#attempts.get(testCaseStartedId);
    this.#attempts.delete(testCaseStartedId);
    if (this.dryRun) return;
    const { hooks, isEmpty } = this.#cases.get(key);
    const ms = results.reduce((sum, { duration }) => sum + milliseconds(duration), 0);
    const failed = results.find(({ status }) => FAILING.includes(status) || (this.strict && status === 'PENDING'));
    const short = failed ?? results.find(({ status }) => status !== 'PASSED');
    const text = short ? failureText(short.message ?? `a step is ${short.status.toLowerCase()}`) : 'it has no steps';
    if (failed) this.report.emit('failed', { key, ms, text, kind: hooks.has(failed.testStepId) ? 'INFRASTRUCTURE' : undefined });
    else if (short || isEmpty) this.report.emit('skipped', { key, text });
    else this.report.emit('passed', { key, ms });
  }

  testRunHookFinished({ result }) {
    if (result.status === 'FAILED') this.report.emit('error', { id: 'a BeforeAll or AfterAll hook', text: failureText(result.message) });
  }

  end() {
    for (const { key } of this.#attempts.values()) this.report.emit('stopped', { id: `a worker ended in ${this.#cases.get(key).id}` });
    if (this.#hasStarted) this.report.emit('deselected', { count: this.#pickles.size - this.#cases.size });
  }
}

module.exports = { Scenarios };
