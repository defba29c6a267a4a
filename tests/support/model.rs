//! A model server on loopback that speaks the four APIs of the five hosts.
//!
//! A request that offers a shell tool waits until the test says what the model answers. Any other, such as
//! one for a session's title, gets plain text at once.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;

use super::model_replies::{Api, Reply};

pub struct Model {
    pub url: String,
    turns: Receiver<Turn>,
    heads: Arc<Mutex<Vec<String>>>,
}

/// A host waiting for the model.
pub struct Turn {
    /// What the host has added since the model last spoke, as JSON text.
    pub news: String,
    reply: Sender<Reply>,
}

impl Turn {
    pub fn answer(self, reply: Reply) {
        self.reply.send(reply).unwrap();
    }
}

impl Model {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let ((sender, turns), heads) = (channel(), Arc::<Mutex<Vec<String>>>::default());
        let model =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), turns, heads: heads.clone() };
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (sender, heads) = (sender.clone(), heads.clone());
                std::thread::spawn(move || serve(stream, &sender, &heads));
            }
        });
        model
    }

    pub fn next_turn(&self, patience: Duration) -> Option<Turn> {
        self.turns.recv_timeout(patience).ok()
    }

    /// Whether the line or the headers of any request so far held `text`.
    pub fn saw(&self, text: &str) -> bool {
        self.heads.lock().unwrap().iter().any(|head| head.contains(text))
    }
}

fn serve(stream: TcpStream, turns: &Sender<Turn>, heads: &Mutex<Vec<String>>) -> Option<()> {
    let mut reader = BufReader::new(&stream);
    let head: Vec<String> =
        reader.by_ref().lines().map_while(Result::ok).take_while(|l| !l.is_empty()).collect();
    let length =
        head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body).ok()?;
    heads.lock().unwrap().push(head.join("\n"));

    let request: Value = serde_json::from_slice(&body).unwrap_or_default();
    let (status, events) = match Api::at(head.first()?) {
        None => ("404 Not Found", String::new()),
        Some(api) => match api.shell_tool(&request) {
            None => ("200 OK", api.events(&Reply::Text("mock".into()), "")),
            Some(tool) => {
                let (reply, replies) = channel();
                turns.send(Turn { news: news(&request), reply }).ok()?;
                ("200 OK", api.events(&replies.recv().ok()?, tool))
            }
        },
    };
    let headers =
        format!("content-type: text/event-stream\r\ncontent-length: {}\r\nconnection: close", events.len());
    (&stream).write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{events}").as_bytes()).ok()
}

fn news(request: &Value) -> String {
    let history = ["messages", "input", "contents"].iter().find_map(|key| request[key].as_array());
    let is_models = |item: &Value| {
        item["role"] == "assistant" || item["role"] == "model" || item["type"] == "function_call"
    };
    Value::from(history.and_then(|items| items.rsplit(is_models).next()).unwrap_or_default()).to_string()
}
