//! A tokio service whose requests are Scheme procedures. A client sends a line such as `greet 1`, and
//! gets a line back. The procedures await a database, and each has a deadline.

use std::io;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use segue::{Engine, Environment, Error, Options, Result};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{LocalSet, spawn_local};
use tokio::time::{sleep, timeout};

const ROUTES: &str = r#"
(define (get-greet id) (string-append "hello, " (find-user id)))

;; Both queries are under way at once.
(define (get-couple id)
  (let* ((one (fork find-user id)) (other (fork find-user (+ id 1))))
    (string-append (join one) " and " (join other))))

(define (get-report id)
  (dynamic-wind (lambda () (log "the report begins"))
                (lambda () (sleep 3600))
                (lambda () (log "the report is given up"))))

(define (get-spin id) (get-spin id))
"#;

/// How long a request may take in all, and how long it may compute between two waits.
const DEADLINE: Duration = Duration::from_millis(900);
const TURN: Duration = Duration::from_millis(300);
const LONGEST_REQUEST: u64 = 200;

struct Service {
    engine: Engine,
    routes: Environment,
}

async fn find_user(id: usize) -> Result<&'static str> {
    sleep(Duration::from_millis(5)).await;
    ["Ada", "Alonzo", "Grace"].get(id).copied().ok_or_else(|| Error::new("no such user"))
}

impl Service {
    fn new() -> Result<Self> {
        let engine = Engine::with_options(Options::new().sandboxed(true).max_memory(64 << 20))?;
        let routes = engine.environment("(scheme base) (segue threads)")?;
        routes
            .define("find-user", engine.async_function("find-user", |_, (id,)| find_user(id))?)?;
        let log = engine.function("log", |_, (line,): (String,)| {
            println!("log: {line}");
            Ok(())
        })?;
        routes.define("log", log)?;
        engine.call::<()>(&routes.compile("routes.scm", ROUTES)?, ())?;
        Ok(Self { engine, routes })
    }

    async fn answer(&self, request: &str) -> Result<String> {
        let (route, id) = request.split_once(' ').ok_or_else(|| Error::new("bad request"))?;
        let procedure = self.routes.find(&format!("get-{route}"))?;
        let procedure = procedure.ok_or_else(|| Error::new("no such route"))?;
        let task = self.engine.call_async(&procedure, (id.parse::<u32>().map_err(Error::new)?,));
        // The timeout drops the task, which runs its cleanups.
        timeout(DEADLINE, task.time_limit(TURN)).await.map_err(Error::new)?
    }

    async fn serve(self: Rc<Self>, mut client: TcpStream) -> io::Result<()> {
        let mut request = String::new();
        BufReader::new((&mut client).take(LONGEST_REQUEST)).read_line(&mut request).await?;
        let answer = self.answer(request.trim()).await;
        let line =
            answer.map_or_else(|error| format!("error: {error}"), |text| format!("ok: {text}"));
        client.write_all(format!("{line}\n").as_bytes()).await
    }
}

async fn ask(address: SocketAddr, request: &'static str) -> io::Result<String> {
    let (mut server, mut answer) = (TcpStream::connect(address).await?, String::new());
    server.write_all(format!("{request}\n").as_bytes()).await?;
    server.read_to_string(&mut answer).await?;
    Ok(format!("{request} -> {answer}"))
}

async fn run() -> Result<()> {
    let (service, listener) = (Rc::new(Service::new()?), TcpListener::bind("127.0.0.1:0").await?);
    let address = listener.local_addr()?;
    spawn_local(async move {
        while let Ok((client, _)) = listener.accept().await {
            spawn_local(service.clone().serve(client));
        }
    });
    let requests = ["report 0", "spin 0", "greet 0", "couple 1", "greet 9", "missing 0"];
    for client in requests.map(|request| spawn_local(ask(address, request))) {
        print!("{}", client.await.map_err(Error::new)??);
    }
    Ok(())
}

/// An engine stays on its thread, and so do its tasks.
fn main() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    LocalSet::new().block_on(&runtime, run())
}
