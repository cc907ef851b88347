// Reads a test file for what leaves no trace in a run: a runner that ends its workers never lets a dropped
// assertion fail, or a late test be declared.
'use strict';
const { relative } = require('node:path');
const { Outline } = require('./outline.cjs');
const { ROOT, textOf } = require('./report.cjs');

// Source that people wrote is shorter.
const MAX_LENGTH = 1 << 20;
const ASSERTION = /\b(?:expect|assert\w*)\s*[.(]|\.should\b/;
const DECLARATION = /(?<![\w$.])(?:Deno\.test|it|test|specify)\(\s*"( *)"[^,()]*,/;
const DECLARING = /^(?:await\s+)?(?:Deno\.)?(it|test|specify|describe|suite|context)(?:\.(?:only|concurrent|sequential|each\(\)))*\(\)$/;
const COMPOUND = /^(?:if|else|for|while|do|try|catch|finally)\b|\.forEach\(\)$/;
const KEPT = /^(?:await|return|yield|void|throw|const|let|var|function|async|class|export|import|if|for|while)\b|[^=!<>]=[^=>]/;
const LATER = /^(?:\w+\.)?(?:setTimeout|setImmediate|setInterval)\(\)|^fs\.\w+(?<!Sync)\(\)$|\.then\(\)/;
const WAITING = /\b(?:await|return|yield)\b|tick|clock|Timers?|flush|\$digest|\$apply|clear(?:Timeout|Interval)/;
const PROMISED = /^(?:t\.)?assert\.(?:rejects|doesNotReject)\(|^assertRejects\(|\.(?:eventually|be\.(?:rejected|rejectedWith|fulfilled))\b/;
const PROMISED_MATCHER = /^expect\(\)\s*\.(?:resolves|rejects)\b/;
// What a title has in the text and not in the run.
const COMPUTED = /\$\{[^]*\}|\\[^]*|\n/;
const WORTH_READING = /async|\.then\(|set(?:Timeout|Immediate|Interval)|fs\.|[rR]eject|resolves|eventually|fulfilled|function\s*\*/;

class Review extends Outline {
  // The bodies of the file's async functions, by name.
  #helpers = new Map();

  constructor(text, habits) {
    super(text);
    this.habits = habits;
    for (const found of this.code.matchAll(/\basync\s+function\s+([\w$]+)|([\w$]+)\s*=\s*async\b/g)) {
      const [statement] = this.statements({ start: found.index, end: this.code.length });
      this.#helpers.set(found[1] ?? found[2], this.callbackIn(statement) ?? statement);
    }
  }

  // A function's statements, with those of its loops and branches.
  *#steps(span) {
    for (const statement of this.statements(span)) {
      const shape = this.shapeOf(statement);
      yield { ...statement, shape, isDropped: !KEPT.test(shape) };
      for (const group of COMPOUND.test(shape) ? this.groups(statement) : []) {
        const block = group.lead.endsWith('.forEach') ? this.callbackIn(group) : group.bracket === '{' && group;
        if (block) yield* this.#steps(block);
      }
    }
  }

  // The part of a statement that waits for something, in an async function that is called and left to itself.
  #abandoned(step) {
    const isInline = /^\(\s*async\b|\.forEach\(\s*async\b/.test(this.codeOf(step)) && /^\(\)\(\)|\.forEach\(\)$/.test(step.shape);
    const body = isInline ? step : this.#helpers.get(/^([\w$]+)\(\)(?:\.catch\(\))?$/.exec(step.shape)?.[1]);
    const wait = body ? this.codeOf(body).search(/\bawait\b/) : -1;
    return wait < 0 ? undefined : { start: body.start + wait, end: body.end };
  }

  *#droppedAssertions(body) {
    if (body.parameters > this.habits.contextParameters || /\.plan\(/.test(this.codeOf(body))) return;
    for (const step of this.#steps(body)) {
      if (!step.isDropped) continue;
      const later = this.#abandoned(step) ?? (LATER.test(step.shape) ? step : undefined);
      const isLeft = later && ASSERTION.test(this.codeOf(later)) && !WAITING.test(this.code.slice(step.end, body.end));
      const isPromised = PROMISED.test(step.shape) || (!this.habits.awaitsMatchers && PROMISED_MATCHER.test(step.shape));
      if (isLeft || isPromised) yield { kind: 'dropped', ...step };
    }
  }

  *findings(span = { start: 0, end: this.code.length }) {
    for (const step of this.#steps(span)) {
      const declared = DECLARING.exec(step.shape)?.[1];
      const body = declared && this.callbackIn([...this.groups(step)].at(-1));
      if (body && /describe|suite|context/.test(declared)) {
        if (body.isGenerator) yield { kind: 'generator suite', ...step };
        yield* this.findings(body);
      } else if (body) {
        if (body.isGenerator) yield { kind: 'generator', ...step };
        yield* this.#droppedAssertions(body);
      } else if (step.isDropped) {
        const later = this.#abandoned(step) ?? (LATER.test(step.shape) ? step : undefined);
        const test = later && DECLARATION.exec(this.codeOf(later));
        if (test) yield { kind: 'deferred', ...later, mayBeInTime: this.#awaitsAfter(step, span), at: later.start + test.index, title: this.#titleOf(test, later) };
      }
    }
  }

  #awaitsAfter(step, span) {
    return /\bawait\b/.test(this.shapeOf({ start: step.end, end: span.end }));
  }

  #titleOf({ 0: call, 1: title, index }, { start }) {
    const from = start + index + call.indexOf('"') + 1;
    return this.text.slice(from, from + title.length);
  }
}

// `tests` are those that the file gave, each with its `title` and `line`, or undefined if the runner does not say.
// The habits are the runner's:
// - contextParameters: how many parameters a test may have without asking for a callback to end it
// - awaitsMatchers: it waits for `expect().resolves` by itself
// - cutsShort: it does not let the process run out of work
// - hidesResults: what a test's function returns cannot be seen
function review(report, path, tests, habits) {
  const text = textOf(path);
  if (text.length > MAX_LENGTH) return;
  if (tests?.length === 0) noteEmpty(report, path, new Outline(text));
  if (!WORTH_READING.test(text)) return;
  const file = new Review(text, habits);
  for (const { kind, start, end, at, title, mayBeInTime } of file.findings()) {
    const line = file.lineAt(at ?? start);
    const id = `${relative(ROOT, path)}:${line}`;
    const isInPlace = (test) => test.line >= file.lineAt(start) && test.line <= file.lineAt(end);
    const isGiven = (test) => test.title === title || (isInPlace(test) && title.split(COMPUTED).every((part) => String(test.title).includes(part)));
    if (kind === 'dropped') report.emit('suspect', { suspicion: 'MISSING_AWAIT', path, line });
    else if (kind === 'generator suite' || (kind === 'generator' && habits.hidesResults)) report.emit('problem', { code: 'BODY_NOT_RUN', id });
    else if (kind === 'deferred' && habits.cutsShort && !(tests?.some(isGiven) ?? mayBeInTime)) {
      report.emit('problem', { code: 'DECLARED_LATE', id });
    }
  }
}

// A helper that exports something is no suspect, and nor is a script that asserts as it loads.
function noteEmpty(report, path, file) {
  if (exportsSomething(file.code)) return;
  const test = DECLARATION.exec(file.code);
  if (test || (isNamedAsTest(path) && !/assert|expect|should|throw/i.test(file.code))) {
    report.emit('suspect', { suspicion: 'FILE_WITHOUT_TESTS', path, line: file.lineAt(test?.index ?? 0) });
  }
}

const isNamedAsTest = (path) => /[._-](?:test|spec)\.\w+$/.test(path);
const exportsSomething = (code) => /^(?:module\.exports|exports\.|export (?!\{\s*\}))/m.test(code);

module.exports = { DECLARATION, exportsSomething, isNamedAsTest, review };
