//! A game loop that reloads untrusted scripts. Each has an environment with only what the game
//! grants, and a budget of time for each frame. All share one limit on memory.

use std::cell::Cell;
use std::rc::Rc;
use std::time::Duration;

use segue::{Engine, Environment, Options, Result, Task, Value};

const GRANTED: &str = "(scheme base) (game) (only (segue threads) fork)";
/// Generous, so that the example says the same on a slow machine.
const BUDGET: Duration = Duration::from_millis(500);

/// What a designer saves while the game runs: the frame, the script's name, and its text.
const SAVES: &[(u32, &str, &str)] = &[
    (
        1,
        "walker.scm",
        "(define (main) (dynamic-wind list walk (lambda () (say \"I stop\"))))
                       (define (walk) (move! 1) (next-frame) (walk))",
    ),
    (1, "thief.scm", "(import (scheme file)) (delete-file \"scores\")"),
    (2, "spinner.scm", "(define (main) (next-frame) (let spin () (spin)))"),
    (2, "hoarder.scm", "(define (main) (make-vector 100000000))"),
    (3, "walker.scm", "(define (main) (move! 10"),
    (
        4,
        "walker.scm",
        "(define (main) (fork cheer) (run))
                       (define (run) (move! 10) (next-frame) (run))
                       (define (cheer) (next-frame) (say \"faster!\"))",
    ),
    (5, "typo.scm", "(define (main)\n  (mvoe! 1))"),
];

/// Dropping it stops the script's threads, and lets its code and variables be freed.
struct Script {
    name: &'static str,
    main: Task<()>,
    _environment: Environment,
}

fn define_game(engine: &Engine, position: &Rc<Cell<i64>>) -> Result<Value> {
    let position = position.clone();
    let walk = engine.function("move!", move |_, (steps,): (i32,)| {
        position.update(|x| x.saturating_add(steps.into()));
        Ok(())
    })?;
    let say = engine.function("say", |_, (words,): (String,)| {
        println!("  {words:?}");
        Ok(())
    })?;
    // A frame is a channel, and closing it wakes every thread that waits for it.
    let (wait, advance): (Value, Value) = engine.eval(
        "(let ((frame (make-channel)))
           (list (lambda () (channel-get frame))
                 (lambda () (channel-close! frame) (set! frame (make-channel)))))",
    )?;
    engine.define_library("(game)", [("move!", walk), ("say", say), ("next-frame", wait)])?;
    Ok(advance)
}

fn load(engine: &Engine, name: &'static str, text: &str) -> Result<Script> {
    let environment = engine.environment(GRANTED)?;
    // The top level is a task too, so that no thread that it forks is left behind.
    let top_level = engine.within(BUDGET, || environment.compile(name, text))?;
    engine.call_async::<()>(&top_level, ()).time_limit(BUDGET).run()?;
    let main = engine.call_async(&environment.get("main")?, ()).time_limit(BUDGET);
    Ok(Script { name, main, _environment: environment })
}

fn main() -> Result<()> {
    let engine = Engine::with_options(Options::new().sandboxed(true).max_memory(16 << 20))?;
    let (position, mut scripts) = (Rc::default(), Vec::<Script>::new());
    let advance = define_game(&engine, &position)?;
    for frame in 1..=5 {
        println!("frame {frame}");
        for &(_, name, text) in SAVES.iter().filter(|save| save.0 == frame) {
            match load(&engine, name, text) {
                Ok(script) => {
                    scripts.retain(|old| old.name != name);
                    scripts.push(script);
                }
                Err(error) => println!("  not loaded: {error}"),
            }
        }
        scripts.retain_mut(|script| match script.main.run() {
            Ok(result) => result.is_none(),
            Err(error) => {
                let place = error.backtrace().first().map(ToString::to_string);
                println!("  {}: {error}", place.as_deref().unwrap_or(script.name));
                false
            }
        });
        println!("  at {}", position.get());
        engine.call::<()>(&advance, ())?;
    }
    Ok(())
}
