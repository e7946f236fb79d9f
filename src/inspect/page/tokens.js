// Finds the comments, strings and control operators of a whole file, since each may span many lines.

const OPERATORS = new Set(
  `let/ec escape let/dc extend abort suspend reset shift prompt control reset0 shift0 prompt0 control0 handle
   call/cc call/ec call-with-current-continuation dynamic-wind unwind-protect`.split(/\s+/),
);

/** A string, or a symbol between bars, ends at the next unescaped `quote`. */
function endOfQuoted(text, at) {
  const quote = text[at++];
  while (at < text.length && text[at] !== quote) at += text[at] === "\\" ? 2 : 1;
  return at + 1;
}

function endOfBlockComment(text, at) {
  for (let depth = 0; at < text.length; ) {
    const change = { "#|": 1, "|#": -1 }[text.slice(at, at + 2)];
    at += change ? 2 : 1;
    if (change && (depth += change) === 0) break;
  }
  return at;
}

const LEXEME =
  /(?<comment>;[^\r\n]*)|(?<block>#\|)|(?<skip>#;)|(?<quoted>["|])|(?<open>(?:#u8|#)?[([])|(?<close>[)\]])|(?<prefix>['`]|,@?|#\d+=)|(?<atom>(?:#\\.|[^\s()[\]";|])+)/gisu;

/** Gives `[start, end, class]` for each piece that has a colour, in order. */
function tokensOf(text) {
  const tokens = [];
  // For each `#;` whose datum has yet to end, how many brackets were open at it.
  const skips = [];
  let [depth, skippedFrom, afterOpen] = [0, 0, -1];
  LEXEME.lastIndex = 0;
  for (let match; (match = LEXEME.exec(text)); ) {
    const { comment, block, skip, quoted, open, close, atom } = match.groups;
    if (block) LEXEME.lastIndex = endOfBlockComment(text, match.index);
    if (quoted) LEXEME.lastIndex = endOfQuoted(text, match.index);
    const [start, end] = [match.index, LEXEME.lastIndex];
    if (open) [depth, afterOpen] = [depth + 1, end];
    if (close) depth--;
    if (skip) {
      if (skips.push(depth) === 1) skippedFrom = start;
    } else if (skips.length > 0) {
      if ((atom || quoted || close) && depth <= skips.at(-1)) skips.pop();
      if (skips.length === 0) tokens.push([skippedFrom, end, "comment"]);
    } else if (comment || block) {
      tokens.push([start, end, "comment"]);
    } else if (quoted === '"') {
      tokens.push([start, end, "string"]);
    } else if (start === afterOpen && OPERATORS.has(atom)) {
      tokens.push([start, end, "operator"]);
    }
  }
  return tokens;
}
