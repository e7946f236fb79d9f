//! The microseconds that starting and joining a bare thread takes, as `spawn` of `../workers.scm`.

fn main() {
    let count: u32 = std::env::args().nth(1).unwrap().parse().unwrap();
    let start = std::time::Instant::now();
    for i in 0..count {
        std::thread::spawn(move || i + 1).join().unwrap();
    }
    println!("{}", start.elapsed().as_secs_f64() * 1e6 / f64::from(count));
}
