//! Passports: numbers that are unique in the process, for the objects that must stay the same object
//! when they cross to another heap. A passport does not keep its object alive.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::Heap;
use crate::runtime::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Passport {
    serial: u64,
    /// Each runtime of the program makes the object for itself, so it is never copied.
    pub is_everywhere: bool,
}

impl Passport {
    pub fn new(is_everywhere: bool) -> Self {
        static ISSUED: AtomicU64 = AtomicU64::new(0);
        Self { serial: ISSUED.fetch_add(1, Relaxed), is_everywhere }
    }
}

#[derive(Default)]
pub struct Passports {
    by_object: FxHashMap<u64, Passport>,
    objects: FxHashMap<Passport, Value>,
    /// Those that are new since the last collection. A minor one visits no others.
    recent: Vec<Passport>,
}

impl Passports {
    /// `moved` gives an object's new place, or none if it died.
    pub fn update(&mut self, major: bool, moved: impl Fn(Value) -> Option<Value>) {
        let recent = std::mem::take(&mut self.recent);
        let due = if major { self.objects.keys().copied().collect() } else { recent };
        let take = |passport| {
            let object = self.objects.remove(&passport)?;
            Some((passport, moved(object), self.take_back(object, passport)))
        };
        for (passport, survivor, is_shown) in Vec::from_iter(due.into_iter().filter_map(take)) {
            self.objects.extend(survivor.map(|object| (passport, object)));
            self.by_object.extend(survivor.filter(|_| is_shown).map(|it| (it.word(), passport)));
        }
    }

    fn take_back(&mut self, object: Value, passport: Passport) -> bool {
        self.by_object.get(&object.word()) == Some(&passport)
            && self.by_object.remove(&object.word()).is_some()
    }
}

impl Heap {
    pub fn passport_of(&self, object: Value) -> Option<Passport> {
        self.passports.by_object.get(&object.word()).copied()
    }

    pub fn holder_of(&self, passport: Passport) -> Option<Value> {
        self.passports.objects.get(&passport).copied()
    }

    pub fn reserve_passports(&mut self, count: usize) {
        self.passports.objects.reserve(count);
        self.passports.by_object.reserve(count);
    }

    pub fn give_passport(&mut self, object: Value, passport: Passport) {
        self.expect_back(object, passport);
        self.passports.by_object.insert(object.word(), passport);
    }

    /// Whatever arrives with this passport is the object. The object itself does not show it.
    pub fn expect_back(&mut self, object: Value, passport: Passport) {
        let earlier = self.passports.objects.insert(passport, object);
        earlier.map(|earlier| self.passports.take_back(earlier, passport));
        self.passports.recent.push(passport);
    }
}
