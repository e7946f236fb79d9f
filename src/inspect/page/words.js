// What the page's own words mean. A word with a dotted line under it says so when it is clicked.

const WORDS = {
  frame: "One call that has yet to return: where it will go on, and the values that it will need there.",
  mark: "A point on the stack that control can cut back to, or capture up to. let/ec pushes one, and so do reset, handle, dynamic-wind and their kin. The frames inside a mark are those newer than it.",
  rest: "The frames inside a mark that are waiting in the heap. Each time that a return reaches the mark, the next one is copied back.",
  slice: "What a capture makes: a mark, and its frames in the heap. It never changes, so it can be put on the stack any number of times.",
  sp: "The stack pointer. The stack grows down the page, and what lies below this line is free.",
  segment: "One mapped piece of the stack. When it is full, the stack goes on in another.",
  heap: "The memory that the collector manages. Only the captured frames that a slice or a rest leads to are drawn, in boxes of those that lie together.",
  bundle: "One mark on the stack that stands for several captured ones, which stay in the heap.",
  nursery: "The part of the heap where new objects and newly captured frames are made.",
  poll: "A check, in each loop and call, of whether the computation should be paused.",
  shared: "How many of the marks and slices that are drawn lead to this frame. They all use the one copy.",
};

/** What each role of mark is for. */
const ROLES = {
  "let/ec": "escape cuts back to this one, and let/dc captures up to it.",
  reset: "shift and control capture up to this one.",
  reset0: "shift0 and control0 capture up to this one, and remove it.",
  prompt: "This one is a tagged prompt.",
  effects: "This one is a handle. Its clauses take the operations that are performed inside it.",
  handler: "This one is a handler of exceptions, or turns some off while one of them runs.",
  winder: "This one is a dynamic-wind or an unwind-protect. Its thunks run as control leaves and enters it.",
  parameter: "This one is a parameterize.",
  key: "This one is a continuation mark.",
  program: "Every program runs inside this one.",
  "default prompt": "call/cc captures up to this one. Every program and every thread starts with one.",
  bundle: `This one is a bundle. ${WORDS.bundle}`,
  join: "This one delimits nothing. It only joins captured frames to those below.",
  hiding: "This one hides some older marks, so that code can run as if they had been cut.",
  revealed: "This one took the place of a hiding mark when a capture passed through it.",
  coroutine: "A generator runs inside this one, and yields by capturing up to it.",
  cleanup: "This one says that its thread is running a cleanup.",
  winding: "This one says that a winder's thunk is running.",
  timeout: "This one is a limit on time.",
  "cl-cont": "This one is a with-call/cc.",
};

/** In the order of the legend. */
const KINDS = {
  mark: "A mark is pushed: a point that control can cut back to, or capture up to.",
  capture: "The frames inside the newest mark are copied to the heap, where they make a slice.",
  drop: "What has just been captured leaves the stack.",
  "put-back": "A capture that is not to cut pushes its mark again. The frames stay in the heap, as the mark's rest.",
  extend: "A slice's mark is pushed, with the slice's frames as its rest. None is copied until a return needs it.",
  underflow: "A return reaches a mark that has a rest, so a frame comes back from the heap.",
  return: "A return reaches a mark with no rest, and pops it.",
  cut: "An escape, an abort or a jump discards the stack down to a mark. Nothing is copied.",
  pause: "Preemption stops the computation at a poll. Its capture follows.",
  overflow: "A segment is full, so the stack goes on in a new one, and takes its newest frames along.",
  "leave-segment": "A return empties a segment, and the stack goes on in the one before.",
  "minor-collection": "The collector empties the nursery. Captured frames that live get new addresses.",
  "major-collection": "The collector goes through the whole heap.",
};

function explain(button, meaning) {
  const popover = byId("explanation");
  popover.textContent = meaning;
  popover.showPopover();
  const { left, top, bottom } = button.getBoundingClientRect();
  const fitsBelow = bottom + popover.offsetHeight + 12 < innerHeight;
  popover.style.left = `${clamp(left, 8, innerWidth - popover.offsetWidth - 8)}px`;
  popover.style.top = `${fitsBelow ? bottom + 4 : top - popover.offsetHeight - 4}px`;
}

function term(text, meaning) {
  const button = Object.assign(element("button", "term", text), { title: meaning });
  button.onclick = () => explain(button, meaning);
  return button;
}

const WORD = new RegExp(`(?<![\\w-])((?:${Object.keys(WORDS).join("|")})s?[.,:]?)(?![\\w-])`);

/** The text in pieces, with the first use of each of the page's words as a term. */
function withTerms(text) {
  const seen = new Set();
  return text.split(WORD).map((piece, index) => {
    if (index % 2 === 0) return piece;
    const [, word, plural, stop] = piece.match(/^(\w+?)(s?)(\W?)$/);
    if (seen.has(word)) return piece;
    seen.add(word);
    return span("unbroken", term(word + plural, WORDS[word]), stop);
  });
}
