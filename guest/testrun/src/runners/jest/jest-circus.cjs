// Ties the observer of one file to jest-circus, which is Jest's test runner since version 27.
'use strict';

function* testsIn(block, titles = [], isSkipped = false) {
  for (const child of block.children) {
    const path = [...titles, child.name];
    const isOff = isSkipped || child.mode === 'skip' || child.mode === 'todo';
    if (child.type === 'test') yield { test: child, titles: path, isHiddenByFocus: !isOff && child.mode !== 'only' };
    else yield* testsIn(child, path, isOff);
  }
}

module.exports = function attach(observer, environment) {
  let hasFinished = false;
  const handlers = {
    run_start(_, { rootDescribeBlock, hasFocusedTests }) {
      for (const { test, titles, isHiddenByFocus } of testsIn(rootDescribeBlock)) {
        observer.announce(test, titles, test.asyncError);
        if (hasFocusedTests && isHiddenByFocus) observer.noteFocus(test);
        test.fn = observer.watch(test.fn, () => test);
      }
    },
    run_finish: () => (hasFinished = true),
    test_start: ({ test }) => observer.start(test),
    hook_failure({ hook, test, describeBlock }) {
      if (test) observer.of(test).kind = 'INFRASTRUCTURE';
      for (const each of hook.type === 'beforeAll' ? testsIn(describeBlock) : []) observer.of(each.test).kind = 'INFRASTRUCTURE';
    },
    error: ({ promise, error }) => observer.strays.set(promise ?? error, error),
    error_handled: ({ promise }) => observer.strays.delete(promise),
    add_test: ({ mode, testName }) => hasFinished && mode !== 'skip' && mode !== 'todo' && observer.noteLate([testName]),
  };
  const own = environment.handleTestEvent?.bind(environment);
  environment.handleTestEvent = (event, state) => {
    handlers[event.name]?.(event, state);
    return own?.(event, state);
  };
};
