//! A model server on loopback that gives prepared replies in order, and keeps what it was asked.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;

use serde_json::Value;

use super::dialect::{Dialect, Reply, completion};

pub(crate) struct Server {
    pub url: String,
    model: Arc<Model>,
}

struct Model {
    dialect: Dialect,
    replies: Vec<Reply>,
    requests: Mutex<Vec<String>>,
}

impl Server {
    /// Serves until the process ends.
    pub(crate) fn start(dialect: Dialect, replies: Vec<Reply>) -> io::Result<Self> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let url = format!("http://{}", listener.local_addr()?);
        let model = Arc::new(Model { dialect, replies, requests: Mutex::default() });
        let shared = Arc::clone(&model);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let model = Arc::clone(&shared);
                thread::spawn(move || model.serve(&stream));
            }
        });
        Ok(Self { url, model })
    }

    /// The body of each request that the agent's loop has made.
    pub(crate) fn requests(&self) -> Vec<String> {
        self.model.requests.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Model {
    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        let (status, body) = match serde_json::from_slice(&read_body(stream)?) {
            Ok(request) => ("200 OK", self.answer(&request)),
            Err(_) => ("404 Not Found", String::new()),
        };
        let kind = if body.starts_with('{') { "application/json" } else { "text/event-stream" };
        write!(
            stream,
            "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nConnection: close\r\n\
             Content-Length: {}\r\n\r\n{body}",
            body.len(),
        )
    }

    /// A request without tools is a side matter, such as a title for the session.
    fn answer(&self, request: &Value) -> String {
        let filler = Reply::Text("Nothing more.".to_owned());
        if request["tools"].as_array().is_none_or(Vec::is_empty) {
            return self.dialect.stream(&filler, "aside");
        }
        let mut requests = self.requests.lock().unwrap_or_else(PoisonError::into_inner);
        let reply = self.replies.get(requests.len()).unwrap_or(&filler);
        requests.push(request.to_string());
        let id = format!("reply_{}", requests.len());
        match self.dialect {
            Dialect::Chat if request["stream"] != true => completion(reply, &id),
            dialect => dialect.stream(reply, &id),
        }
    }
}

fn read_body(stream: &TcpStream) -> io::Result<Vec<u8>> {
    let mut reader = BufReader::new(stream);
    let mut length = 0;
    for line in reader.by_ref().lines() {
        let line = line?.to_ascii_lowercase();
        match line.strip_prefix("content-length:") {
            Some(value) => length = value.trim().parse().map_err(io::Error::other)?,
            None if line.is_empty() => break,
            None => {}
        }
    }
    let mut body = Vec::new();
    reader.take(length).read_to_end(&mut body)?;
    Ok(body)
}
