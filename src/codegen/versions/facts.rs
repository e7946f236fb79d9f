//! What is known about temporaries on one path through a procedure.

use smallvec::SmallVec;

use crate::codegen::graph::{Operand, Temp};
use crate::layout::object::Kind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Fixnum,
    /// A flonum that is in both the temporary and its float register.
    Flonum,
    /// A flonum that is only in the float register.
    Unboxed,
    Pair,
    Procedure,
    Character,
    Symbol,
    Boolean,
    Object(Kind),
    /// A record of the type in this slot.
    Record(u32),
}

impl Type {
    /// That of the records of a type, if the type is always the same one.
    pub fn record(of_type: Operand) -> Option<Self> {
        if let Operand::Slot(slot) = of_type { Some(Self::Record(slot)) } else { None }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Flonum | Self::Unboxed)
    }

    /// Whether knowing this is worth another copy of the code.
    pub fn is_numeric(self) -> bool {
        self == Self::Fixnum || self.is_float()
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Facts {
    /// Sorted by temporary.
    types: SmallVec<[(Temp, Type); 6]>,
}

/// The derived one would copy element by element.
impl Clone for Facts {
    fn clone(&self) -> Self {
        Self { types: SmallVec::from_slice(&self.types) }
    }
}

impl Facts {
    fn position(&self, temp: Temp) -> Result<usize, usize> {
        self.types.binary_search_by_key(&temp, |&(temp, _)| temp)
    }

    pub fn get(&self, temp: Temp) -> Option<Type> {
        self.position(temp).ok().map(|index| self.types[index].1)
    }

    pub fn set(&mut self, temp: Temp, known: Option<Type>) {
        match (self.position(temp), known) {
            (Ok(index), Some(known)) => self.types[index].1 = known,
            (Ok(index), None) => _ = self.types.remove(index),
            (Err(index), Some(known)) => self.types.insert(index, (temp, known)),
            (Err(_), None) => {}
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Temp, Type) -> bool) {
        self.types.retain(|&mut (temp, known)| keep(temp, known));
    }

    pub fn iter(&self) -> impl Iterator<Item = (Temp, Type)> {
        self.types.iter().copied()
    }

    /// Whether the same temporaries are fixnums, boxed floats and unboxed floats in both.
    pub fn same_numbers(&self, other: &Self) -> bool {
        let is_numeric = |&(_, known): &(Temp, Type)| known.is_numeric();
        self.iter().filter(is_numeric).eq(other.iter().filter(is_numeric))
    }

    /// Whether a path with these facts can enter code that assumes `other`, boxing on the way.
    pub fn implies(&self, other: &Self) -> bool {
        let has_type = |(temp, assumed): (Temp, Type)| {
            self.get(temp)
                .is_some_and(|known| known == assumed || known.is_float() && assumed.is_float())
        };
        other.iter().all(has_type)
    }

    /// Keeps what also holds in `other`.
    pub fn meet(&mut self, other: &Self) {
        self.types.retain(|(temp, known)| match other.get(*temp) {
            Some(theirs) if theirs != *known && theirs.is_float() && known.is_float() => {
                *known = Type::Unboxed;
                true
            }
            theirs => theirs == Some(*known),
        });
    }
}
