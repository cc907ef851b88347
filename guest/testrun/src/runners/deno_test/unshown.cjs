// What Deno's own report does not show: a test of node:test that skips itself, and a step that a focus holds back.
'use strict';
const { relative } = require('node:path');
const { Outline } = require('./outline.cjs');
const { ROOT, notes, textOf } = require('./report.cjs');

// The calls of a library that declare tests. Those inside one of Deno's own tests only try that library out.
function* declarations(outline) {
  const calls = /(?<![\w$.])(?:Deno\.test|it|test|(?:it|test|describe)\.only)\(/g;
  for (let call; (call = calls.exec(outline.code)); ) {
    if (call[0].startsWith('Deno')) calls.lastIndex = outline.inside(calls.lastIndex - 1).end;
    else yield { place: call.index, isFocused: call[0].includes('.only') };
  }
}

// Deno hears of no focus in the flat style of @std/testing/bdd, or beside a hook at a file's top level.
function noteFocus(file) {
  const text = textOf(file);
  // The focus of node:test is Deno's own, or hides nothing.
  if (!text.includes('.only(') || text.includes('node:test')) return;
  const outline = new Outline(text);
  const declared = [...declarations(outline)];
  const focus = declared.find((it) => it.isFocused);
  if (!focus || declared.every((it) => it.isFocused)) return;
  notes.emit('problem', { code: 'FOCUSED', id: `an \`only\` at ${relative(ROOT, file)}:${outline.lineAt(focus.place)}` });
}

// The class of a test's context is private. A suite that Deno is never told of gives one away.
async function contextPrototype({ suite }) {
  const own = Deno.test;
  let [run, prototype] = [];
  Deno.test = ({ fn }) => (run = fn);
  try {
    suite('', (context) => (prototype = Object.getPrototypeOf(context)));
  } finally {
    Deno.test = own;
  }
  await run?.({});
  return prototype;
}

// Deno passes a test that calls `t.skip()` or `t.todo()`, even if it then throws.
function noteSkips(file) {
  const nodeTest = require('node:test');
  // It runs only in a file that has such tests, and before the first.
  nodeTest.before(async () => {
    const prototype = await contextPrototype(nodeTest);
    for (const name of ['skip', 'todo'].filter((it) => prototype?.[it])) {
      const inner = prototype[name];
      prototype[name] = function (...given) {
        notes.emit('skipped', { path: file, id: this.fullName ?? this.name });
        return inner.apply(this, given);
      };
    }
  });
}

module.exports = { noteFocus, noteSkips };
