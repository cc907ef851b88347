// Errors that reach no test, and work that outlives the last one.
'use strict';
const { relative } = require('node:path');
const { ROOT, failureText, ownFrames, textOf } = require('./report.cjs');

const { apply } = Reflect;
const { getActiveResourcesInfo } = process;
// The process's own streams, and what is about to finish anyway.
const IDLE = new Set(['PipeWrap', 'TTYWrap', 'Immediate', 'CloseReq', 'SimpleWriteWrap', 'SimpleShutdownWrap']);

const isAssertion = (error) => /Assertion/.test(`${error?.name}${error?.constructor?.name}`) || error?.matcherResult !== undefined;

// `isExpected` if the project listens for such errors itself: then only an assertion's failure is lost.
function noteStray(report, error, { isExpected, isTestFile }) {
  const [frame] = ownFrames(error);
  const code = frame ? textOf(frame.path).split('\n')[frame.line - 1] ?? '' : '';
  const isThrown = /\bthrow\b/.test(code);
  const isCheck = !isExpected && isThrown && isTestFile(frame.path);
  if (isAssertion(error) || isCheck) {
    const id = frame ? `${relative(ROOT, frame.path)}:${frame.line}` : 'an assertion outside any test';
    report.emit('problem', { code: 'ASSERTION_LOST', id, text: failureText(error) });
  } else if (!isExpected && frame && (isThrown || !/[rR]eject|\bnew \w*Error\b/.test(code))) {
    // What is left out is an error that was made to be passed around, as by a stub that nothing used.
    report.emit('suspect', { suspicion: 'MISSING_AWAIT', ...frame, id: 'a promise was rejected, and nothing handled that' });
  }
}

// Keeps each rejection until it is handled. A listener would keep Node, and the runner, from acting on it.
function watchRejections(isExpected) {
  const unhandled = new Map();
  const { emit } = process;
  process.emit = function (event, ...given) {
    if (event === 'unhandledRejection' && given[1] && !unhandled.has(given[1])) {
      unhandled.set(given[1], { error: given[0], isExpected: isExpected() });
    } else if (event === 'rejectionHandled') {
      unhandled.delete(given[0]);
    }
    return apply(emit, this, [event, ...given]);
  };
  return unhandled;
}

const activeWork = () => apply(getActiveResourcesInfo, process, []).filter((kind) => !IDLE.has(kind));

// Finds the test after which more kept the process alive than before it, and still does.
class PendingWork {
  #count;
  #last;
  #leaver;

  constructor(place, count = () => activeWork().length) {
    this.#count = count;
    this.enter(place);
  }

  enter(place) {
    const level = this.#count();
    if (level <= this.#leaver?.level) this.#leaver = undefined;
    if (level > this.#last?.level) this.#leaver ??= this.#last;
    this.#last = { place, level };
  }

  noteForcedExit(report) {
    this.enter();
    if (this.#leaver) report.emit('suspect', { suspicion: 'FORCED_EXIT', ...this.#leaver.place });
  }
}

module.exports = { PendingWork, activeWork, noteStray, watchRejections };
