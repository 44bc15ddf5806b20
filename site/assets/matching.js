// A port of chroma_lint/kb/matching.py, which explains each step.

import { Reader, asPythonReads, execFrom } from "./tracebacks.js";

const MAX_TRIES = 2000;
const PLAIN_START = /^(?:(?:[^\\.()[\]{}|?]|\\.)(?![?{]))*/;

export class Matcher {
  constructor(rules) {
    this.rules = rules;
    this.reader = new Reader(rules);
    this.messages = rules.records.flatMap((record) =>
      record.messages.map((message) => {
        const pattern = asPythonReads(message.pattern);
        const opening = pattern.match(PLAIN_START)[0].replace(/\\(.)/g, "$1");
        return { ...message, record, opening, expression: new RegExp(pattern, "y") };
      }),
    );
  }

  /** Each record's best hit, best first, and the passages that were searched. */
  findHits(pasted) {
    const text = asPythonReads(pasted);
    const found = this.search(text);
    if (found.hits.length || text.length > this.rules.maxWrapped) return found;
    const again = this.search(this.reader.unwrap(text));
    const hasTraceback = found.passages.some((passage) => passage.messageEnd);
    again.hits = again.hits.filter((hit) => hit.raised || !hasTraceback);
    return again.hits.length ? again : found;
  }

  search(text) {
    const passages = lastOfEach(this.reader.passages(this.reader.clean(text)));
    const haystack = new Haystack(passages, this.rules.nearby);
    const ranked = [];
    for (const message of this.messages) {
      for (const hit of haystack.hits(message)) {
        hit.doubt = this.doubt(hit);
        ranked.push(hit);
        if (!hit.doubt && (hit.raised || !haystack.raised.includes(message.opening))) break;
      }
    }
    const best = new Map();
    const owners = new Map();
    for (const hit of ranked.sort(betterFirst)) {
      if (!owners.has(hit.place)) owners.set(hit.place, hit.record);
      if (owners.get(hit.place) === hit.record && !best.has(hit.record)) best.set(hit.record, hit);
    }
    return { hits: [...best.values()], passages };
  }

  doubt({ message, passage, raised, before, context, hasClue }) {
    const { reader } = this;
    const modules = (message.exceptionClass ?? "").split(".");
    const className = modules.pop();
    const file = raised ? lastFile(passage.frames) : "";
    const foreign = [
      ...file.matchAll(reader.re.framePackage),
      ...before.matchAll(reader.re.classPackage),
    ].find((found) => !modules.includes(found[1]));
    if (foreign && !reader.search("chromaCode", context)) {
      return `it comes from the package ${foreign[1]}`;
    }
    if (!message.generic) return null;
    if (raised && !(before + passage.exceptionClass).includes(className)) {
      return `Chroma raises it as ${className}`;
    }
    if (hasClue || (message.sourceFile && file.endsWith(message.sourceFile))) return null;
    if (raised && message.clues.length) {
      return "other code raises it too, and these frames do not show that cause";
    }
    if (!reader.search("chroma", context)) {
      return "other code raises it too, and nothing here names Chroma";
    }
    return null;
  }
}

class Haystack {
  constructor(passages, nearby) {
    this.passages = passages;
    this.nearby = nearby;
    this.text = passages.map((passage) => passage.text).join("\n");
    this.words = new Set(this.text.split(/[ \n]/));
    this.starts = [0];
    for (const { text } of passages) this.starts.push(this.starts.at(-1) + text.length + 1);
    this.raised = passages
      .filter((passage) => passage.frames)
      .map((passage) => passage.text.slice(0, passage.messageEnd + nearby))
      .join("\n");
  }

  /** Last first. */
  *hits(message) {
    if (!message.opening.split(" ").slice(1, -1).every((word) => this.words.has(word))) return;
    let place = this.text.length;
    let index = this.passages.length - 1;
    for (let tries = 0; tries < MAX_TRIES && place > 0; tries++) {
      place = this.text.lastIndexOf(message.opening, place - 1);
      if (place < 0) return;
      while (this.starts[index] > place) index--;
      const passage = this.passages[index];
      const found = execFrom(message.expression, passage.text, place - this.starts[index]);
      if (found) yield this.hit(message, passage, place, found.index, found.index + found[0].length);
    }
  }

  hit(message, passage, place, start, end) {
    const { text, frames, causes, messageEnd } = passage;
    const raised = start < messageEnd;
    const before = text.slice(Math.max(start - this.nearby, 0), start);
    const context = raised
      ? frames + text.slice(0, Math.min(Math.max(end, messageEnd), 2000))
      : before + text.slice(start, end + this.nearby);
    const hasClue = message.clues.some((clue) =>
      uniform((raised ? causes : "") + context).includes(uniform(clue)),
    );
    const { record } = message;
    return { record, message, passage, place, start, end, raised, before, context, hasClue };
  }
}

function betterFirst(one, other) {
  const [first, second] = [one, other].map((hit) => [
    !hit.doubt,
    hit.record.severity !== "info",
    hit.raised,
    hit.place,
    hit.hasClue,
    !hit.message.generic,
  ]);
  return first.map((value, index) => second[index] - value).find(Boolean) ?? 0;
}

function lastOfEach(passages) {
  const kept = new Map();
  for (const passage of passages) {
    const key = JSON.stringify(passage);
    kept.delete(key);
    kept.set(key, passage);
  }
  return [...kept.values()];
}

function lastFile(frames) {
  const end = Math.max(...['.py"', ".py:", ".py in"].map((ending) => frames.lastIndexOf(ending)));
  if (end <= 0) return "";
  return frames.slice(frames.lastIndexOf("\n", end - 1) + 1, end + 3).replaceAll("\\", "/");
}

const uniform = (text) => text.replaceAll("'", '"').replaceAll("\\", "/");
