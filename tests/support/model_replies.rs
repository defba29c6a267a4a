//! One reply of the mock model, as each API's server-sent events.

use serde_json::{Value, json};

pub enum Reply {
    /// Asks for a shell command.
    Run(String),
    Text(String),
}

#[derive(Clone, Copy)]
pub enum Api {
    Messages,
    Responses,
    Chat,
    Gemini,
}

impl Api {
    pub fn at(request_line: &str) -> Option<Self> {
        let path = request_line.strip_prefix("POST ")?.split([' ', '?']).next()?;
        let ends = [
            ("/v1/messages", Self::Messages),
            ("/v1/responses", Self::Responses),
            ("/v1/chat/completions", Self::Chat),
            (":streamGenerateContent", Self::Gemini),
        ];
        ends.into_iter().find(|(end, _)| path.ends_with(end)).map(|(_, api)| api)
    }

    pub fn shell_tool(self, request: &Value) -> Option<&'static str> {
        let name = ["Bash", "exec_command", "bash", "run_shell_command"][self as usize];
        request["tools"].to_string().contains(&format!(r#""name":"{name}""#)).then_some(name)
    }

    pub fn events(self, reply: &Reply, tool: &str) -> String {
        let id = format!("call_{}", mainframe::digest::random_hex(12));
        let events = match self {
            Self::Messages => messages(reply, tool, &id),
            Self::Responses => responses(reply, tool, &id),
            Self::Chat => chat(reply, tool, &id),
            Self::Gemini => gemini(reply, tool),
        };
        let frame = |event: &Value| match event["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        };
        let end = if matches!(self, Self::Chat) { "data: [DONE]\n\n" } else { "" };
        events.iter().map(frame).collect::<String>() + end
    }
}

fn messages(reply: &Reply, tool: &str, id: &str) -> Vec<Value> {
    let (block, delta, stop) = match reply {
        Reply::Run(command) => (
            json!({"type": "tool_use", "id": id, "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": json!({"command": command}).to_string()}),
            "tool_use",
        ),
        Reply::Text(text) => {
            (json!({"type": "text", "text": ""}), json!({"type": "text_delta", "text": text}), "end_turn")
        }
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    vec![
        json!({"type": "message_start", "message": {
            "id": id, "type": "message", "role": "assistant", "model": "mock", "content": [], "usage": usage,
        }}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(reply: &Reply, tool: &str, id: &str) -> Vec<Value> {
    let item = match reply {
        Reply::Run(command) => json!({
            "type": "function_call", "call_id": id, "name": tool, "arguments": json!({"cmd": command}).to_string(),
        }),
        Reply::Text(text) => json!({
            "type": "message", "id": id, "role": "assistant", "content": [{"type": "output_text", "text": text}],
        }),
    };
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id}}),
    ]
}

fn chat(reply: &Reply, tool: &str, id: &str) -> Vec<Value> {
    let (delta, finish) = match reply {
        Reply::Run(command) => {
            let arguments = json!({"command": command, "description": "A step"}).to_string();
            let call = json!({
                "index": 0, "id": id, "type": "function", "function": {"name": tool, "arguments": arguments},
            });
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
        Reply::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
    };
    let chunk = |delta: Value, finish: Option<&str>| {
        json!({"id": id, "object": "chat.completion.chunk", "created": 1, "model": "mock", "choices": [
            {"index": 0, "delta": delta, "finish_reason": finish},
        ]})
    };
    vec![chunk(delta, None), chunk(json!({}), Some(finish))]
}

fn gemini(reply: &Reply, tool: &str) -> Vec<Value> {
    let part = match reply {
        Reply::Run(command) => json!({"functionCall": {"name": tool, "args": {"command": command}}}),
        Reply::Text(text) => json!({"text": text}),
    };
    vec![json!({"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]})]
}
