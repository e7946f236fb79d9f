//! Heap values to and from text and trees: the runtime's side of [`crate::datum`].

mod build;
mod compiling;
mod quote;
#[cfg(test)]
mod tests;
mod view;

/// Calls `walk` with room for one more level of a recursion over a tree.
fn deeper<T>(walk: impl FnOnce() -> T) -> T {
    crate::native::with_room(walk)
}
