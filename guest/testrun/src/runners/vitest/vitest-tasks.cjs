// What both the reporter and the workers need of Vitest's tree of tasks.
'use strict';
const { identity } = require('./report.cjs');

// In Vitest 1 the outermost suite is not the file, but one that has no id.
const titlesOf = (task) => (task?.id && !task.filepath ? [...titlesOf(task.suite), task.name] : []);
const tasksIn = (task) => [task, ...(task.tasks ?? []).flatMap(tasksIn)];
const idOf = (task, file) => `${file.projectName ? `[${file.projectName}] ` : ''}${identity(file.filepath, titlesOf(task))}`;

module.exports = { idOf, tasksIn };
