// As much of a test file's structure as its brackets and line ends show. It serves JavaScript and TypeScript alike.
'use strict';

const LITERAL = new RegExp(
  [
    /\/\/.*|\/\*[^]*?\*\//,
    /'(?:\\[^]|[^'\\\n])*'|"(?:\\[^]|[^"\\\n])*"|`(?:\\[^]|[^`\\])*`/,
    /\/(?<=[(,=:[!&|?]\s{0,40}\/)(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\\n[])+\//,
  ].map(({ source }) => source).join('|'),
  'g',
);

function blank(literal) {
  const spaces = literal.replace(/[^\n]/g, ' ');
  return /^\/[/*]/.test(literal) ? spaces : `"${spaces.slice(1, -1).replaceAll('\n', ' ')}"`;
}

// A span is `{ start, end }`.
class Outline {
  #closers = new Map();
  #lineEnds;

  constructor(text) {
    this.text = text;
    // Without comments, and with nothing between quotes. Every place is where it is in the text.
    this.code = text.replace(LITERAL, blank);
    const open = [];
    for (const { 0: bracket, index } of this.code.matchAll(/[()[\]{}]/g)) {
      if ('([{'.includes(bracket)) open.push(index);
      else this.#closers.set(open.pop(), index);
    }
  }

  codeOf({ start, end }) {
    return this.code.slice(start, end);
  }

  lineAt(place) {
    this.#lineEnds ??= Array.from(this.text.matchAll(/\n/g), ({ index }) => index);
    let [low, high] = [0, this.#lineEnds.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#lineEnds[middle] < place) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  }

  // What the bracket at `place` encloses.
  inside(place) {
    return { start: place + 1, end: this.#closers.get(place) ?? place + 1 };
  }

  // The outermost brackets of a span, each with the code since the one before.
  *groups({ start, end }) {
    for (let place = start, from = start; place < end; place += 1) {
      if (!this.#closers.has(place)) continue;
      yield { bracket: this.code[place], lead: this.code.slice(from, place), ...this.inside(place) };
      place = this.#closers.get(place);
      from = place + 1;
    }
  }

  // A span with its brackets emptied: `a(b).then(c)` is `a().then()`.
  shapeOf(span) {
    let [shape, from] = ['', span.start];
    for (const { lead, bracket, end } of this.groups(span)) {
      shape += lead + bracket + this.code[end];
      from = end + 1;
    }
    return (shape + this.code.slice(from, span.end)).trim();
  }

  *statements({ start, end }) {
    const goesOn = /\s*[.?:+*&|,=([{-]/y;
    let [from, last] = [undefined, ''];
    for (let place = start; place <= end; place += 1) {
      const letter = place < end ? this.code[place] : ';';
      goesOn.lastIndex = place;
      if (letter === ';' || (letter === '\n' && from !== undefined && !'=,.+*&|?:>-'.includes(last) && !goesOn.test(this.code))) {
        if (from !== undefined) yield { start: from, end: place };
        from = undefined;
      } else if (letter > ' ') {
        from ??= place;
        place = this.#closers.get(place) ?? place;
        last = this.code[place];
      }
    }
  }

  // The first function with a block among a call's arguments.
  callbackIn(span) {
    let previous;
    for (const group of this.groups(span)) {
      const name = /([\w$]+)\s*=>\s*$/.exec(group.lead)?.[1];
      const followsList = previous?.bracket === '(' && /^\s*(:[^=]*)?(=>\s*)?$/.test(group.lead);
      if (group.bracket === '{' && (followsList || name)) {
        const names = followsList ? this.shapeOf(previous).split(',') : [name];
        const parameters = names.filter((it) => it.trim() && !/^this\b/.test(it)).length;
        return { ...group, parameters, isGenerator: followsList && /function\s*\*/.test(previous.lead) };
      }
      previous = group;
    }
  }
}

module.exports = { Outline };
