//! Just enough HTTP/1.1, a thread to each connection.

use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::{Fault, Request, State};

type Stream = rustls::StreamOwned<rustls::ServerConnection, TcpStream>;

const SLICE: usize = 64 << 10;

pub fn serve(listener: TcpListener, tls: Arc<rustls::ServerConfig>, state: Arc<Mutex<State>>) {
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            state.lock().unwrap().connections += 1;
            let _ = socket.set_nodelay(true);
            let (connection, state) =
                (rustls::ServerConnection::new(Arc::clone(&tls)).unwrap(), Arc::clone(&state));
            thread::spawn(move || -> io::Result<()> {
                let mut stream = BufReader::new(Stream::new(connection, socket));
                loop {
                    let request = read_request(&mut stream)?;
                    answer(request, stream.get_mut(), &state)?;
                }
            });
        }
    });
}

fn read_request(stream: &mut impl BufRead) -> io::Result<Request> {
    let mut lines = stream.lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let path = lines
        .next()
        .and_then(|line| Some(line.split(' ').nth(1)?.to_owned()))
        .ok_or(io::ErrorKind::UnexpectedEof)?;
    let header =
        |line: String| line.split_once(':').map(|(name, value)| (name.to_lowercase(), value.trim().into()));
    Ok(Request { path, headers: lines.filter_map(header).collect() })
}

fn answer(request: Request, stream: &mut Stream, shared: &Mutex<State>) -> io::Result<()> {
    let mut state = shared.lock().unwrap();
    state.requests.push(request.clone());
    let package = request.path[1..].replace("%2f", "/").replace("%2F", "/");
    let document =
        || state.packuments.get(&package).map(|packument| Arc::new(packument.to_string().into_bytes()));
    let body = state.files.get(&request.path).cloned().or_else(document);
    let wanted = state.token.as_ref().map(|token| format!("Bearer {token}"));
    let fault = match state.faults.pop_front() {
        Some(Fault::None) | None
            if wanted.is_some() && wanted.as_ref() != request.headers.get("authorization") =>
        {
            Fault::status(401)
        }
        Some(Fault::None) | None if body.is_none() => Fault::status(404),
        fault => fault.unwrap_or(Fault::None),
    };
    let range = request.headers.get("range").filter(|_| !state.ignores_ranges);
    let (connection_rate, refuses_ranges) = (state.connection_rate, state.refuses_ranges);
    drop(state);

    let body = body.unwrap_or_default();
    let (status, mut headers, content) =
        match (&fault, range.and_then(|range| range.strip_prefix("bytes=")?.split_once('-'))) {
            (Fault::Reply(status, headers, text), _) => (*status, headers.clone(), text.as_bytes()),
            (_, Some((first, last))) => {
                let (first, last) = (first.parse().unwrap(), last.parse().unwrap_or(body.len() - 1));
                (
                    206,
                    vec![format!("Content-Range: bytes {first}-{last}/{}", body.len())],
                    &body[first..=last],
                )
            }
            (_, None) => (200, Vec::new(), &body[..]),
        };
    headers.extend(refuses_ranges.then(|| "Accept-Ranges: none".into()));
    let is_chunked = matches!(fault, Fault::Chunked);
    if is_chunked {
        headers.push("Transfer-Encoding: chunked".into());
    } else if !headers.iter().any(|header| header.starts_with("Content-Length")) {
        headers.push(format!("Content-Length: {}", content.len()));
    }
    stream.write_all(format!("HTTP/1.1 {status} X\r\n{}\r\n\r\n", headers.join("\r\n")).as_bytes())?;

    let pause_at = if let Fault::Cut(bytes) | Fault::Stall(bytes) = fault {
        bytes.min(content.len())
    } else {
        content.len()
    };
    let mut send = |bytes: &[u8]| -> io::Result<()> {
        let start = Instant::now();
        for (index, slice) in bytes.chunks(SLICE).enumerate() {
            let due =
                connection_rate.map(|rate| start + Duration::from_secs_f64((index * SLICE) as f64 / rate));
            let due = due.max(take_link_time(shared, slice.len()));
            thread::sleep(due.map_or(Duration::ZERO, |due| due.saturating_duration_since(Instant::now())));
            if is_chunked {
                stream.write_all(&[format!("{:x}\r\n", slice.len()).as_bytes(), slice, b"\r\n"].concat())?;
            } else {
                stream.write_all(slice)?;
            }
        }
        stream.write_all(if is_chunked { b"0\r\n\r\n" } else { b"" })?;
        stream.flush()
    };
    send(&content[..pause_at])?;
    match fault {
        Fault::Cut(_) => Err(io::ErrorKind::ConnectionAborted.into()),
        Fault::Stall(_) => {
            shared.lock().unwrap().stalled += 1;
            while !shared.lock().unwrap().unstalled {
                thread::sleep(Duration::from_millis(5));
            }
            send(&content[pause_at..])
        }
        _ => Ok(()),
    }
}

/// Counts the bytes, and tells when a limited link will have room for them.
fn take_link_time(shared: &Mutex<State>, bytes: usize) -> Option<Instant> {
    let mut state = shared.lock().unwrap();
    state.body_bytes += bytes;
    let cost = Duration::from_secs_f64(bytes as f64 / state.link_rate?);
    // A little credit makes up for sleeps that overshoot.
    let due = state.link_busy_until.max(Some(Instant::now() - Duration::from_millis(10)))?;
    state.link_busy_until = Some(due + cost);
    Some(due)
}
