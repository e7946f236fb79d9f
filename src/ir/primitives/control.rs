//! The primitives of procedures, records, several values and the stack.

use super::{Effect, Row};
use crate::layout::Arity;

pub const ROWS: &[Row] = &[
    ("eq?", Arity::exactly(2), Effect::None),
    ("not", Arity::exactly(1), Effect::None),
    ("procedure?", Arity::exactly(1), Effect::None),
    ("apply", Arity::at_least(2), Effect::Control),
    // (%defined value 'name) is the value, unless that is `Constant::Undefined`.
    ("%defined", Arity::exactly(2), Effect::Raises),
    ("%bound", Arity::exactly(2), Effect::Raises),
    ("values", Arity::at_least(0), Effect::None),
    // These take values that `%pack` has made one. See `ir::values`.
    ("%unpack", Arity::exactly(1), Effect::None),
    ("%tuple?", Arity::exactly(1), Effect::None),
    // (%apply-values procedure values)
    ("%apply-values", Arity::exactly(2), Effect::Control),
    ("%values->list", Arity::exactly(1), Effect::None),
    // (%expect-values values count) is a tuple of that many, or the value itself for one.
    ("%expect-values", Arity::exactly(2), Effect::Raises),
    ("%values-ref", Arity::exactly(2), Effect::None),
    // (%make-record-type 'name '(field ...))
    ("%make-record-type", Arity::exactly(2), Effect::None),
    // (%record type field ...)
    ("%record", Arity::at_least(1), Effect::None),
    // (%record? object type)
    ("%record?", Arity::exactly(2), Effect::None),
    // (%record-ref object type index 'accessor)
    ("%record-ref", Arity::exactly(4), Effect::Raises),
    // (%record-set! object type index value 'modifier)
    ("%record-set!", Arity::exactly(5), Effect::Writes),
    // (%wrap procedure label data). See `layout::stack` for wrappers and slices.
    ("%wrap", Arity::exactly(3), Effect::None),
    ("%wrapper?", Arity::exactly(1), Effect::None),
    ("%slice?", Arity::exactly(1), Effect::None),
    // (%captured procedure index)
    ("%captured", Arity::exactly(2), Effect::None),
    ("%fixnum+", Arity::exactly(2), Effect::None),
    // These give their argument, and spare its users a check.
    ("%known-pair", Arity::exactly(1), Effect::None),
    ("%known-procedure", Arity::exactly(1), Effect::None),
    // (%known-record record type)
    ("%known-record", Arity::exactly(2), Effect::None),
    // (%seldom) moves the branch that it stands in out of the way. Its effect keeps it there.
    // Before a procedure's first branch, it has the whole procedure compiled small.
    ("%seldom", Arity::exactly(0), Effect::Raises),
    // The stack, as `scheme/core/marks.scm` describes it.
    ("%top-mark", Arity::exactly(0), Effect::None),
    ("%mark-tag", Arity::exactly(1), Effect::None),
    ("%mark-payload", Arity::exactly(1), Effect::None),
    ("%mark-previous", Arity::exactly(1), Effect::None),
    ("%mark-cache", Arity::exactly(1), Effect::None),
    ("%set-mark-cache!", Arity::exactly(2), Effect::Writes),
    ("%set-mark-payload!", Arity::exactly(2), Effect::Writes),
    ("%call-marked", Arity::exactly(4), Effect::Control),
    ("%call-merged", Arity::exactly(4), Effect::Control),
    ("%suspend", Arity::exactly(2), Effect::Control),
    ("%freeze", Arity::exactly(2), Effect::Control),
    ("%cut", Arity::exactly(3), Effect::Control),
    ("%escape", Arity::exactly(2), Effect::Control),
    ("%return-into", Arity::exactly(3), Effect::Control),
    ("%captures", Arity::exactly(0), Effect::Writes),
    // (%backtrace) for the stack, or (%backtrace frames)
    ("%backtrace", Arity::between(0, 1), Effect::Writes),
    // (%set-error-hook! (lambda (kind message irritants) ...)) says how primitives raise.
    ("%set-error-hook!", Arity::exactly(1), Effect::Writes),
    // (%report kind message irritants object) shows an uncaught error, and (%fail) ends the run.
    ("%report", Arity::exactly(4), Effect::Writes),
    ("%fail", Arity::exactly(0), Effect::Writes),
    // Host frames, as `scheme/core/host.scm` describes them.
    ("%describe", Arity::exactly(4), Effect::Writes),
    ("%host-waits?", Arity::exactly(1), Effect::Writes),
    ("%return-to-host", Arity::between(1, 2), Effect::Control),
    // (%environment import-sets), or with #f the interaction environment
    ("%environment", Arity::exactly(1), Effect::Writes),
    // (%eval form environment) compiles, and gives a procedure that gives the form as a thunk.
    // Interrupts wait until (%release-interrupts), since later code counts on what the first defines.
    ("%eval", Arity::exactly(2), Effect::Writes),
    ("%release-interrupts", Arity::exactly(0), Effect::Writes),
    // Ends the support of a unit that the compiler has loaded. See `driver::loading`.
    ("%support-has-run", Arity::exactly(0), Effect::Writes),
    // (%load path) reads a file, and gives its forms for `%eval`.
    ("%load", Arity::exactly(1), Effect::Writes),
    // Directions to the specialiser. `optimize::directions` erases all but the first two.
    ("dynamic", Arity::exactly(1), Effect::None),
    ("known?", Arity::exactly(1), Effect::Raises),
    ("%declare-inline", Arity::exactly(1), Effect::None),
    ("%declare-specialize", Arity::exactly(1), Effect::None),
    ("%declare-operation", Arity::exactly(0), Effect::None),
    ("%pe-info", Arity::exactly(2), Effect::None),
    ("%inline", Arity::at_least(1), Effect::Control),
    // (%reach name ...) makes library definitions available to the optimiser.
    ("%reach", Arity::at_least(0), Effect::None),
    // See `Expr::as_label`.
    ("%label", Arity::exactly(1), Effect::Writes),
    ("%jump", Arity::exactly(2), Effect::Writes),
    ("features", Arity::exactly(0), Effect::None),
];
