//! Values that the host holds across collections.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use crate::runtime::{Mutator, Tracer, Value};

#[derive(Debug, Default)]
pub struct Roots(RefCell<Table>);

#[derive(Debug, Default)]
struct Table {
    values: Vec<Value>,
    free: Vec<usize>,
    /// A range that covers the roots added since the last collection. A minor collection visits no
    /// others.
    recent: Option<Range<usize>>,
}

/// A value that stays valid across collections. It may outlive its runtime, but only that runtime
/// can open it.
///
/// It is two plain words rather than an enum, so that Rust passes it in registers.
#[derive(Debug)]
pub struct Held {
    /// None if the value means the same in every runtime.
    roots: Option<Rc<Roots>>,
    /// The value's index in `roots`, or else the value.
    word: u64,
}

impl Roots {
    #[inline(never)]
    fn add(self: &Rc<Self>, value: Value) -> Held {
        let Table { values, free, recent } = &mut *self.0.borrow_mut();
        let index = free.pop().unwrap_or_else(|| {
            values.push(value);
            values.len() - 1
        });
        values[index] = value;
        let Range { start, end } = recent.take().unwrap_or(index..index);
        *recent = Some(start.min(index)..end.max(index + 1));
        Held { roots: Some(self.clone()), word: index as u64 }
    }

    #[inline(never)]
    fn remove(&self, index: usize) {
        let mut table = self.0.borrow_mut();
        table.values[index] = Value::FALSE;
        table.free.push(index);
    }

    pub(in crate::runtime) fn trace(&self, tracer: &mut Tracer<'_>) {
        let Table { values, recent, .. } = &mut *self.0.borrow_mut();
        let recent = recent.take().unwrap_or_default();
        let due = if tracer.is_major() { &mut values[..] } else { &mut values[recent] };
        due.iter_mut().for_each(|root| tracer.value(root));
    }
}

impl Held {
    pub const UNSPECIFIED: Self = Self { roots: None, word: Value::UNSPECIFIED.word() };

    /// None for an object or a symbol, which belongs to one runtime. So does any flonum, since some
    /// are objects.
    #[inline]
    pub fn immediate(value: Value) -> Option<Self> {
        (!value.is_pointer() && value.as_symbol().is_none() && value.as_flonum().is_none())
            .then(|| Self { roots: None, word: value.word() })
    }

    #[inline]
    pub fn as_immediate(&self) -> Option<Value> {
        self.roots.is_none().then(|| self.current())
    }

    #[inline]
    pub fn belongs_to(&self, roots: &Rc<Roots>) -> bool {
        self.roots.as_ref().is_none_or(|own| Rc::ptr_eq(own, roots))
    }

    /// Good until the next collection, and for comparing even when its runtime has gone.
    #[inline]
    pub(in crate::runtime) fn current(&self) -> Value {
        match &self.roots {
            // SAFETY: without roots, the word is that of a value that is no pointer.
            None => unsafe { Value::from_word(self.word) },
            Some(roots) => roots.0.borrow().values[self.word as usize],
        }
    }
}

impl Clone for Held {
    #[inline]
    fn clone(&self) -> Self {
        match &self.roots {
            None => Self { roots: None, word: self.word },
            Some(roots) => roots.add(self.current()),
        }
    }
}

/// `eq?`
impl PartialEq for Held {
    fn eq(&self, other: &Self) -> bool {
        self.current() == other.current()
            && self.roots.as_ref().is_none_or(|roots| other.belongs_to(roots))
    }
}

impl Drop for Held {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(roots) = &self.roots {
            roots.remove(self.word as usize);
        }
    }
}

impl Mutator {
    #[inline(always)]
    pub fn hold(&self, value: Value) -> Held {
        Held::immediate(value).unwrap_or_else(|| self.roots.add(value))
    }

    /// # Panics
    ///
    /// If the value is another runtime's.
    #[inline]
    pub fn open(&self, held: &Held) -> Value {
        assert!(held.belongs_to(&self.roots), "a value has crossed to another runtime");
        held.current()
    }
}
