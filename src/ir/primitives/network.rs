//! The primitives that reach the network.

use super::{Effect, Row};
use crate::layout::Arity;

pub const ROWS: &[Row] = &[
    // (%set-blocked-hook! (lambda (event primitive arguments) ...)) says how primitives wait.
    ("%set-blocked-hook!", Arity::exactly(1), Effect::Writes),
    // (%tcp-listen host port) is a pair of a listener and its port number.
    ("%tcp-listen", Arity::exactly(2), Effect::Writes),
    // (%tcp-addresses host port)
    ("%tcp-addresses", Arity::exactly(2), Effect::Writes),
    // (%tcp-accept listener binary?) and (%tcp-connect address binary?) each give two ports.
    ("%tcp-accept", Arity::exactly(2), Effect::Writes),
    ("%tcp-connect", Arity::exactly(2), Effect::Writes),
    // (%tcp-established port) waits for the peer to answer `%tcp-connect`.
    ("%tcp-established", Arity::exactly(1), Effect::Writes),
    // (%tcp-close listener-or-port)
    ("%tcp-close", Arity::exactly(1), Effect::Writes),
    ("%lacks-descriptors?", Arity::exactly(0), Effect::Writes),
];
