//! The limits of `examples/web-flow`. `tests/browser` has its ordinary use.

use std::io::{Read, Write};
use std::net::Shutdown;
use std::time::{Duration, Instant};
use std::{fs, thread};

use crate::common;
use crate::common::server::{PATIENCE, Server};

const PROGRAM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/web-flow/order.scm");

struct Shop(Server);

impl Shop {
    fn open(options: &[&str]) -> Self {
        Self(Server::start(common::command().args([PROGRAM, "--port", "0"]).args(options)))
    }

    fn send(&self, request: impl AsRef<[u8]>) -> String {
        let (mut client, mut response) = (self.0.connect(), String::new());
        client.write_all(request.as_ref()).unwrap();
        client.shutdown(Shutdown::Write).unwrap();
        client.read_to_string(&mut response).unwrap();
        response
    }

    fn get(&self, path: &str) -> String {
        self.send(format!("GET {path} HTTP/1.1\r\n\r\n"))
    }

    fn post(&self, path: &str, form: &str) -> String {
        self.send(format!("POST {path} HTTP/1.1\r\nContent-Length: {}\r\n\r\n{form}", form.len()))
    }

    /// The path of the page that these answers lead to.
    fn after(&self, forms: &[&str]) -> String {
        forms.iter().fold(location(&self.get("/")), |path, form| location(&self.post(&path, form)))
    }

    /// What the page after these answers says is wrong with the last of them.
    fn complaint(&self, forms: &[&str]) -> Option<String> {
        let page = self.get(&self.after(forms));
        let (_, rest) = page.split_once("<p role=\"alert\">")?;
        Some(rest.split_once("</p>").unwrap().0.into())
    }
}

fn status(response: &str) -> &str {
    response.split(' ').nth(1).unwrap_or(response)
}

fn location(response: &str) -> String {
    assert_eq!(status(response), "303", "{response}");
    response.lines().find_map(|line| line.strip_prefix("Location: ")).unwrap().into()
}

#[test]
fn what_is_typed_stays_text() {
    let shop = Shop::open(&[]);
    let (typed, shown) = ("%22%3E%3Cb%3E%26+%C3%AB", "&quot;&gt;&lt;b&gt;&amp; ë");
    let page_after = |name: &str| {
        shop.get(&shop.after(&["tea=Assam", "tins=1", &format!("name={name}&way=post")]))
    };
    let page = page_after(typed);
    assert!(page.contains(&format!("<title>Where does {shown} live?</title>")), "{page}");
    assert!(!page.contains("<b>"));
    // A name that is too long comes back in an attribute.
    let padding = "x".repeat(100);
    let page = page_after(&format!("{typed}{padding}"));
    assert!(page.contains(&format!(" value=\"{shown}{padding}\" ")), "{page}");
}

#[test]
fn answers_that_no_page_offered_are_asked_for_again() {
    let shop = Shop::open(&[]);
    let is_refused = |forms: &[&str]| shop.get(&shop.after(forms)).contains("role=\"alert\"");
    assert!(is_refused(&["tea=Coffee"]) && is_refused(&[""]) && is_refused(&["&&=&tea"]));
    for tins in ["0", "21", "-1", "1.5", "%23e1e999999999"] {
        assert!(is_refused(&["tea=Assam", &format!("tins={tins}")]), "{tins}");
    }
    assert!(!is_refused(&["tea=Assam", "tins=20"]));
    for form in ["name=A", "name=A&way=", "name=A&way=pigeon"] {
        assert!(is_refused(&["tea=Assam", "tins=1", form]), "{form}");
    }
}

#[test]
fn a_quantity_is_decimal_digits() {
    let shop = Shop::open(&[]);
    for (tins, count) in [("+3", 3), ("3+", 3), ("03", 3), ("%093%0D%0A", 3), ("010", 10)] {
        let forms = ["tea=Assam", &format!("tins={tins}"), "name=A&way=collect"];
        assert!(shop.get(&shop.after(&forms)).contains(&format!(">{count} × Assam")), "{tins}");
    }
    let complaint = |tins: &str| shop.complaint(&["tea=Assam", &format!("tins={tins}")]).unwrap();
    let advice = "Enter a whole number from 1 to 20.";
    for tins in ["1e1", "1e2", "%23x3", "3.", "3.0", "3.5", "1/1", "-1", "%2B3", "1+2", "%C2%B2"] {
        assert_eq!(complaint(tins), format!("Use digits only. {advice}"), "{tins}");
    }
    for tins in ["0", "00", "21", "021", &"9".repeat(8000)] {
        assert_eq!(complaint(tins), advice, "{tins:.80}");
    }
}

#[test]
fn a_blank_text_is_told_apart_from_a_long_one() {
    let shop = Shop::open(&[]);
    let good = ["tea=Assam", "tins=1", "name=A&way=post"];
    let complaint = |answered: usize, field: &str, text: &str| {
        let form = format!("way=post&{field}={text}");
        shop.complaint(&[&good[..answered], &[form.as_str()]].concat())
    };
    for (answered, field) in [(1, "tins"), (2, "name"), (3, "address")] {
        for blank in ["", "+", "%09%0D%0A", "%C2%A0%E3%80%80"] {
            let said = complaint(answered, field, blank).unwrap();
            assert!(said.contains(&format!("{field} is blank.")), "{said}");
        }
    }
    let longest = "%C3%AB".repeat(100);
    for (answered, field) in [(2, "name"), (3, "address")] {
        assert_eq!(complaint(answered, field, &format!("+{longest}+")), None);
        assert_eq!(
            complaint(answered, field, &format!("{longest}x")).unwrap(),
            format!("The {field} is too long. Use at most 100 characters.")
        );
    }
}

#[test]
fn a_new_page_displaces_the_oldest() {
    let shop = Shop::open(&["--pages", "3"]);
    let paths = [(); 5].map(|()| shop.after(&[]));
    assert_eq!(
        paths.each_ref().map(|path| status(&shop.get(path)).to_owned()),
        ["404", "404", "200", "200", "200"]
    );
    assert_eq!(status(&shop.post(&paths[0], "tea=Assam")), "404");
    assert_eq!(paths[0].len(), "/page/".len() + 32);
    assert_ne!(Shop::open(&[]).after(&[]), paths[0]);
}

#[test]
fn pages_expire() {
    let shop = Shop::open(&["--lifetime", "0.2"]);
    let (start, path) = (Instant::now(), shop.after(&[]));
    while status(&shop.get(&path)) == "200" {
        assert!(start.elapsed() < PATIENCE);
        thread::sleep(Duration::from_millis(20));
    }
    assert!(start.elapsed() >= Duration::from_millis(200));
    let response = shop.post(&path, "tea=Assam");
    assert!(status(&response) == "404" && response.contains("It has expired"), "{response}");
}

#[test]
fn bad_requests_are_refused_and_the_shop_stays_open() {
    let shop = Shop::open(&[]);
    let path = shop.after(&[]);
    let post = |rest: &str| format!("POST {path} HTTP/1.1\r\n{rest}");
    let long = "x".repeat(20_000);
    for (request, expected) in [
        ("nonsense\r\n\r\n".into(), "400"),
        ("GET / HT".into(), "400"),
        ("DELETE / HTTP/1.1\r\n\r\n".into(), "501"),
        ("GET /order.scm HTTP/1.1\r\n\r\n".into(), "404"),
        (format!("GET /{long}"), "431"),
        (post(&format!("Cookie: {long}\r\n\r\n")), "431"),
        (post(&format!("Content-Length: 20000\r\n\r\n{long}")), "413"),
        (post("Content-Length: 99999999999999999999999\r\n\r\n"), "413"),
        (post("Content-Length: -1\r\n\r\n"), "400"),
        (post("Content-Length: 0\r\nContent-Length: 1\r\n\r\nx"), "400"),
        (post("Content-Length: 9\r\n\r\ntea="), "400"),
        (post("Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n"), "411"),
    ] {
        assert_eq!(status(&shop.send(&request)), expected, "{request:.80}");
    }
    for form in ["tea=%", "tea=%4", "tea=%zz", "tea=%-1", "tea=%ff"] {
        assert_eq!(status(&shop.post(&path, form)), "400", "{form}");
    }
    assert_eq!(status(&shop.post(&path, &"x".repeat(8192))), "303");
    assert_eq!(status(&shop.post(&path, &"x".repeat(8193))), "413");
}

#[test]
fn a_stalled_client_holds_up_nobody() {
    let shop = Shop::open(&["--timeout", "1000"]);
    let mut stalled = shop.0.connect();
    stalled.write_all(b"GET / HT").unwrap();
    assert_eq!(status(&shop.get("/")), "303");
    stalled.write_all(b"TP/1.1\r\n\r\n").unwrap();
    let mut response = String::new();
    stalled.read_to_string(&mut response).unwrap();
    assert_eq!(status(&response), "303");
}

#[test]
fn a_silent_client_times_out() {
    let (shop, mut response) = (Shop::open(&["--timeout", "0.05"]), String::new());
    shop.0.connect().read_to_string(&mut response).unwrap();
    assert_eq!(status(&response), "408");
}

#[test]
fn more_idle_clients_than_descriptors_only_delay_the_rest() {
    let mut command = common::command();
    command.args([PROGRAM, "--port", "0", "--timeout", "1000"]);
    let shop = Shop(Server::start(&mut common::under_ulimit("-n 256", &command)));
    let idle: Vec<_> = (0..300).map(|_| shop.0.connect()).collect();
    let (start, descriptors) = (Instant::now(), format!("/proc/{}/fd", shop.0.process.id()));
    while fs::read_dir(&descriptors).unwrap().count() < 256 {
        assert!(start.elapsed() < PATIENCE);
        thread::sleep(Duration::from_millis(10));
    }
    drop(idle);
    assert_eq!(status(&shop.get("/")), "303");
}
