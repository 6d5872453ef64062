//! A model's reply as a stream of server-sent events, in each of four APIs.

use serde_json::{Value, json};

#[derive(Clone, Copy)]
pub(crate) enum Dialect {
    Messages,
    Responses,
    Gemini,
    Chat,
}

pub(crate) enum Reply {
    Text(String),
    Call { tool: &'static str, arguments: Value },
}

impl Dialect {
    /// The body of the response. `id` is distinct for each reply.
    pub(super) fn stream(self, reply: &Reply, id: &str) -> String {
        let events = match self {
            Self::Messages => messages(reply, id),
            Self::Responses => responses(reply, id),
            Self::Gemini => gemini(reply),
            Self::Chat => chat(reply, id),
        };
        let sent = events.iter().map(|event| match event["type"].as_str() {
            Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
            None => format!("data: {event}\n\n"),
        });
        sent.collect::<String>() + if matches!(self, Self::Chat) { "data: [DONE]\n\n" } else { "" }
    }
}

/// The reply in one piece, for a caller of the chat API that does not stream.
pub(super) fn completion(reply: &Reply, id: &str) -> String {
    let [mut whole, end]: [Value; 2] = chat(reply, id).try_into().unwrap_or_default();
    let message = whole["choices"][0]["delta"].take();
    let finish = &end["choices"][0]["finish_reason"];
    whole["choices"] = json!([{"index": 0, "message": message, "finish_reason": finish}]);
    whole["object"] = "chat.completion".into();
    whole.to_string()
}

fn messages(reply: &Reply, id: &str) -> Vec<Value> {
    let (block, delta, stop) = match reply {
        Reply::Text(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Reply::Call { tool, arguments } => (
            json!({"type": "tool_use", "id": format!("toolu_{id}"), "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
            "tool_use",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({
        "id": id, "type": "message", "role": "assistant", "model": "scripted",
        "content": [], "usage": usage,
    });
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(reply: &Reply, id: &str) -> Vec<Value> {
    let item = match reply {
        Reply::Text(text) => json!({
            "type": "message", "id": id, "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }),
        Reply::Call { tool, arguments } => json!({
            "type": "function_call", "call_id": id, "name": tool, "arguments": arguments.to_string(),
        }),
    };
    vec![
        json!({"type": "response.created", "response": {"id": id}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": id}}),
    ]
}

fn gemini(reply: &Reply) -> Vec<Value> {
    let part = match reply {
        Reply::Text(text) => json!({"text": text}),
        Reply::Call { tool, arguments } => {
            json!({"functionCall": {"name": tool, "args": arguments}})
        }
    };
    vec![json!({
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2},
    })]
}

fn chat(reply: &Reply, id: &str) -> Vec<Value> {
    let (delta, finish) = match reply {
        Reply::Text(text) => (json!({"role": "assistant", "content": text}), "stop"),
        Reply::Call { tool, arguments } => {
            let function = json!({"name": tool, "arguments": arguments.to_string()});
            let call = json!({"index": 0, "id": id, "type": "function", "function": function});
            (json!({"role": "assistant", "tool_calls": [call]}), "tool_calls")
        }
    };
    let chunk = |delta: Value, finish: Option<&str>| {
        json!({
            "id": id, "object": "chat.completion.chunk", "created": 1, "model": "scripted",
            "choices": [{"index": 0, "delta": delta, "finish_reason": finish}],
            "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
        })
    };
    vec![chunk(delta, None), chunk(json!({}), Some(finish))]
}
