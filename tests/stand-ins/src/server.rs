//! An HTTP/1.1 server with a thread for each connection. It works on the socket itself, because the
//! faults that matter most (a hang, a connection dropped after the work is done) live there.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// As it was sent, without the query.
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: String,
    /// Which connection it came on, counted from 0.
    pub connection: usize,
}

impl Request {
    /// `name` is in lower case.
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(String::as_str)
    }

    pub fn bearer(&self) -> Option<&str> {
        self.header("authorization")?.strip_prefix("Bearer ")
    }

    /// The path between its slashes. A trailing slash gives an empty last segment.
    pub fn segments(&self) -> Vec<&str> {
        self.path.split('/').skip(1).collect()
    }

    /// Null unless the body is JSON and is declared so.
    pub fn json(&self) -> Value {
        serde_json::from_str(self.body_of_type("application/json")).unwrap_or_default()
    }

    /// Empty unless the body is declared a form.
    pub fn form(&self) -> BTreeMap<String, String> {
        fields(self.body_of_type("application/x-www-form-urlencoded"))
    }

    /// Whether this fits a pattern such as `GET /jobs/*/results`. A `*` is the method or one segment,
    /// and `*` alone is any request.
    pub fn is(&self, pattern: &str) -> bool {
        let Some((method, path)) = pattern.split_once(' ') else { return pattern == "*" };
        let fits = |wanted: &str, given: &str| wanted == "*" || wanted == given;
        let (wanted, given) = (path.split('/'), self.path.split('/'));
        fits(method, &self.method)
            && wanted.clone().count() == given.clone().count()
            && wanted.zip(given).all(|(wanted, given)| fits(wanted, given))
    }

    fn body_of_type(&self, media_type: &str) -> &str {
        let declared =
            self.header("content-type").is_some_and(|given| given.starts_with(media_type));
        if declared { &self.body } else { "" }
    }
}

fn fields(text: &str) -> BTreeMap<String, String> {
    form_urlencoded::parse(text.as_bytes()).into_owned().collect()
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: String,
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: Vec::new(), body: String::new() }
    }

    pub fn text(status: u16, body: &str) -> Self {
        Self { body: body.to_owned(), ..Self::empty(status) }.header("Content-Type", "text/plain")
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self { body: body.to_string(), ..Self::empty(status) }
            .header("Content-Type", "application/json")
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.to_owned(), value.to_owned()));
        self
    }
}

/// What happens to a request in place of its ordinary answer.
#[derive(Clone, Debug)]
pub enum Fault {
    /// This reply, and the service never sees the request.
    Reply(Response),
    /// The request takes effect, and then gets this reply.
    ReplyAfter(Response),
    /// The connection closes, and the service never sees the request.
    Drop,
    /// The request takes effect, and then the connection closes.
    LoseReply,
    /// No reply until the client gives up, and the service never sees the request.
    Hang,
    /// The request takes effect, and no reply comes.
    HangAfter,
    /// The request takes effect at once, and its reply comes this much later.
    Delay(Duration),
}

struct Script {
    pattern: String,
    left: usize,
    fault: Fault,
}

struct Shared {
    service: Box<dyn Fn(&Request) -> Response + Send + Sync>,
    scripts: Mutex<Vec<Script>>,
    log: Mutex<Vec<Request>>,
    stopped: AtomicBool,
}

/// Stops listening when it is dropped.
pub struct Server {
    address: SocketAddr,
    shared: Arc<Shared>,
}

impl Server {
    /// A request's `host` header tells `service` its own address.
    pub fn start(service: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let shared = Arc::new(Shared {
            service: Box::new(service),
            scripts: Mutex::default(),
            log: Mutex::default(),
            stopped: AtomicBool::new(false),
        });
        let server = Self { address: listener.local_addr().unwrap(), shared: Arc::clone(&shared) };
        std::thread::spawn(move || {
            let streams = listener.incoming().flatten();
            for (connection, stream) in streams.take_while(|_| !shared.is_stopped()).enumerate() {
                let shared = Arc::clone(&shared);
                std::thread::spawn(move || shared.converse(&stream, connection));
            }
        });
        server
    }

    /// Answers 404 to everything, in place of a service that a test does not use.
    pub fn refusing() -> Self {
        Self::start(|_| Response::json(404, &json!({ "detail": "this test has no such service" })))
    }

    /// With no trailing slash.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The next `times` requests that fit `pattern` (see [`Request::is`]) meet `fault`. Of several
    /// scripts that fit, the earliest is used up first.
    pub fn fail(&self, pattern: &str, times: usize, fault: Fault) {
        let script = Script { pattern: pattern.to_owned(), left: times, fault };
        self.shared.scripts.lock().unwrap().push(script);
    }

    /// Forgets the faults that are still to come.
    pub fn mend(&self) {
        self.shared.scripts.lock().unwrap().clear();
    }

    /// The requests so far that fit `pattern`, those that met a fault included.
    pub fn requests(&self, pattern: &str) -> Vec<Request> {
        let log = self.shared.log.lock().unwrap();
        log.iter().filter(|request| request.is(pattern)).cloned().collect()
    }

    /// # Panics
    /// If they have not come after 30 s.
    pub fn await_requests(&self, pattern: &str, count: usize) {
        let came = (0..6000).any(|_| {
            std::thread::sleep(Duration::from_millis(5));
            self.count(pattern) >= count
        });
        assert!(came, "no {pattern} came");
    }

    pub fn count(&self, pattern: &str) -> usize {
        self.requests(pattern).len()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.shared.stopped.store(true, Ordering::SeqCst);
        // Wakes the listener.
        _ = TcpStream::connect(self.address);
    }
}

impl Shared {
    fn is_stopped(&self) -> bool {
        self.stopped.load(Ordering::SeqCst)
    }

    fn converse(&self, mut stream: &TcpStream, connection: usize) -> io::Result<()> {
        stream.set_nodelay(true)?;
        let mut reader = BufReader::new(stream);
        loop {
            let request = read_request(&mut reader, connection)?;
            if self.is_stopped() {
                return Ok(());
            }
            let fault = self.next_fault(&request);
            let unseen = matches!(fault, Some(Fault::Reply(_) | Fault::Drop | Fault::Hang));
            let answer = if unseen { Response::empty(500) } else { (self.service)(&request) };
            self.log.lock().unwrap().push(request);
            let response = match fault {
                None => answer,
                Some(Fault::Reply(response) | Fault::ReplyAfter(response)) => response,
                Some(Fault::Drop | Fault::LoseReply) => return Ok(()),
                Some(Fault::Hang | Fault::HangAfter) => {
                    return io::copy(&mut reader, &mut io::sink()).map(drop);
                }
                Some(Fault::Delay(delay)) => {
                    std::thread::sleep(delay);
                    answer
                }
            };
            stream.write_all(&bytes(&response)?)?;
        }
    }

    fn next_fault(&self, request: &Request) -> Option<Fault> {
        let mut scripts = self.scripts.lock().unwrap();
        let script =
            scripts.iter_mut().find(|script| script.left > 0 && request.is(&script.pattern))?;
        script.left -= 1;
        Some(script.fault.clone())
    }
}

fn read_request(reader: &mut impl BufRead, connection: usize) -> io::Result<Request> {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut parsed = httparse::Request::new(&mut headers);
    parsed.parse(&head).map_err(io::Error::other)?;
    let headers: BTreeMap<String, String> = (parsed.headers.iter())
        .map(|header| (header.name.to_lowercase(), String::from_utf8_lossy(header.value).into()))
        .collect();
    let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    let mut body = String::new();
    reader.take(length).read_to_string(&mut body)?;
    let target = parsed.path.unwrap();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let method = parsed.method.unwrap().to_owned();
    Ok(Request { method, path: path.to_owned(), query: fields(query), headers, body, connection })
}

fn bytes(Response { status, headers, body }: &Response) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    write!(bytes, "HTTP/1.1 {status} \r\n")?;
    for (name, value) in headers {
        write!(bytes, "{name}: {value}\r\n")?;
    }
    // A script may declare a length that the body does not have.
    if !headers.iter().any(|(name, _)| name == "Content-Length") {
        write!(bytes, "Content-Length: {}\r\n", body.len())?;
    }
    write!(bytes, "\r\n{body}")?;
    Ok(bytes)
}
