// Required before each test file. It adds to the worker's events what they lack.
'use strict';
const { join } = require('node:path');
const { pathToFileURL } = require('node:url');
const { watchAftermath } = require('./ava-late.cjs');
const { judgeResult, passOn } = require('./bodies.cjs');
const { around, framesHere } = require('./hooks.cjs');
const { identity } = require('./report.cjs');

module.exports = async (folder) => {
  const classIn = async (name) => (await import(pathToFileURL(join(folder, name)))).default;
  const { prototype } = await classIn('lib/runner.js');
  const reportOf = (runner) => ({ emit: (event, fields) => runner.emit('stateChange', { type: 'probate', event, fields }) });
  const [places, results] = [new Map(), new Map()];
  let file;
  watchAftermath(await classIn('lib/test.js'), () => file);

  around(prototype, 'emit', (runner, proceed, [, event]) => {
    if (event?.type === 'declared-test') {
      const frames = framesHere();
      event.place = frames.find(({ path }) => path === runner.file);
      places.set(event.title, event.place);
      for (const { path } of frames) if (path !== runner.file) reportOf(runner).emit('excused', { path });
    } else if (event?.type === 'test-passed' && !event.knownFailing) {
      const place = { id: identity(runner.file, [event.title]), path: runner.file, ...places.get(event.title) };
      judgeResult(reportOf(runner), results.get(event.title), place);
    }
    return proceed();
  });

  around(prototype, 'start', (runner, proceed) => {
    ({ file } = runner);
    const { serial, concurrent, todo } = runner.tasks;
    const tasks = [...serial, ...concurrent, ...todo];
    reportOf(runner).emit('deselected', { count: tasks.filter(({ metadata }) => !metadata.selected).length });
    for (const task of [...serial, ...concurrent].filter(({ metadata }) => metadata.selected && !metadata.skipped)) {
      const { title, implementation, metadata } = task;
      if (runner.runOnlyExclusive && !metadata.exclusive) reportOf(runner).emit('focus', { id: identity(runner.file, [title]) });
      // An assertion gives back true, and `t.plan` nothing, so a false is the test's own.
      task.implementation = (...given) => passOn(implementation(...given), true, (result) => results.set(title, result));
    }
    return proceed();
  });
};
