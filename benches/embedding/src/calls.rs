//! Calls between Rust and a guest language, of a function that adds two integers.
//!
//! Each function here sets up an interpreter, and gives what repeats the call.

use std::hint::black_box;

use crate::Repeat;

pub mod scheme {
    use segue::{Engine, Result, Value};

    use super::*;

    const LOOP: &str = "(lambda (count)
                          (do ((i 0 (+ i 1)) (total 0 (add total 1))) ((= i count) total)))";

    /// Calls `procedure` once, which must count up to its argument.
    fn counting(engine: Engine, procedure: &str) -> Repeat {
        let procedure: Value = engine.eval(procedure).unwrap();
        Box::new(move |count| assert_eq!(engine.call::<u64>(&procedure, (count,)).unwrap(), count))
    }

    fn add_up(count: u64, add: impl Fn(u64) -> Result<u64>) -> Result<u64> {
        (0..count).try_fold(0, |total, _| add(black_box(total)))
    }

    pub fn to_rust() -> Repeat {
        let engine = Engine::new().unwrap();
        engine.define_function("add", |_, (a, b): (i64, i64)| Ok(a + b)).unwrap();
        counting(engine, LOOP)
    }

    pub fn from_rust() -> Repeat {
        let engine = Engine::new().unwrap();
        let add: Value = engine.eval("(lambda (a b) (+ a b))").unwrap();
        Box::new(move |count| {
            assert_eq!(add_up(count, |total| engine.call(&add, (total, 1))).unwrap(), count);
        })
    }

    pub fn callback() -> Repeat {
        let engine = Engine::new().unwrap();
        let repeat = |engine: &Engine, (count, add): (u64, Value)| {
            add_up(count, |total| engine.call(&add, (total, 1)))
        };
        engine.define_function("repeat", repeat).unwrap();
        counting(engine, "(lambda (count) (repeat count (lambda (a b) (+ a b))))")
    }

    pub fn suspendable_callback() -> Repeat {
        let engine = Engine::new().unwrap();
        engine
            .define_suspendable("repeat", |caller, (count, add): (u64, Value)| {
                // SAFETY: these frames borrow nothing from the thread.
                add_up(count, |total| unsafe { caller.call(&add, (total, 1)) })
            })
            .unwrap();
        counting(engine, "(lambda (count) (repeat count (lambda (a b) (+ a b))))")
    }
}

pub mod lua {
    use mlua::{Function, Lua, Result};

    use super::*;

    /// A local is the fastest variable that Lua has.
    const LOOP: &str = "local add = add
                        return function(count)
                          local total = 0
                          for _ = 1, count do total = add(total, 1) end
                          return total
                        end";

    fn counting(lua: Lua, function: &str) -> Repeat {
        let function: Function = lua.load(function).eval().unwrap();
        Box::new(move |count| {
            let _alive = &lua;
            assert_eq!(function.call::<u64>(count).unwrap(), count);
        })
    }

    fn add_up(count: u64, add: &Function) -> Result<u64> {
        (0..count).try_fold(0, |total, _| add.call((black_box(total), 1)))
    }

    pub fn to_rust() -> Repeat {
        let lua = Lua::new();
        let add = lua.create_function(|_, (a, b): (i64, i64)| Ok(a + b)).unwrap();
        lua.globals().set("add", add).unwrap();
        counting(lua, LOOP)
    }

    pub fn from_rust() -> Repeat {
        let lua = Lua::new();
        let add: Function = lua.load("function(a, b) return a + b end").eval().unwrap();
        Box::new(move |count| {
            let _alive = &lua;
            assert_eq!(add_up(count, &add).unwrap(), count);
        })
    }

    /// Lua cannot yield through this.
    pub fn callback() -> Repeat {
        let lua = Lua::new();
        let times = lua.create_function(|_, (count, add): (u64, Function)| add_up(count, &add));
        lua.globals().set("times", times.unwrap()).unwrap();
        counting(lua, "function(count) return times(count, function(a, b) return a + b end) end")
    }
}
