//! What each MCP message gets, in the revisions that begin with a handshake and in the stateless one.
//!
//! A request gets exactly one response, and a notification never gets any.

use super::response::{
    self, INVALID_PARAMS, INVALID_REQUEST, Responder, UNKNOWN_METHOD, UNSUPPORTED_VERSION,
    server_info,
};
use super::runs::{self, PendingRun};
use super::tools::{Action, TOOLS, Tool, ToolInput, quote_briefly};
use crate::agents;
use crate::json::{Json, Value, object};
use crate::repo::Project;

const STATELESS: &str = "2026-07-28";
/// Newest first.
const HANDSHAKES: [&str; 4] = ["2025-11-25", "2025-06-18", WITH_BATCHES, "2024-11-05"];
const WITH_BATCHES: &str = "2025-03-26";
const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY: &str = "io.modelcontextprotocol/clientCapabilities";
const INSTRUCTIONS: &str = "This repository's checks and scheduled prompts.";

pub struct Server<'a> {
    pub project: &'a Project,
    /// The revision agreed by `initialize`.
    handshake: Option<&'static str>,
}

pub enum Answer {
    Nothing,
    Now(Json),
    Later(PendingRun),
    /// Stop the request with this id.
    Cancel(Json),
}

/// A message's id, if it is a string or a whole number.
pub fn id_of(message: &Json) -> Option<&Json> {
    let id = message.get("id")?;
    let is_whole = id.as_f64().is_some_and(|number| number.trunc() == number);
    (is_whole || id.as_str().is_some()).then_some(id)
}

impl<'a> Server<'a> {
    pub fn new(project: &'a Project) -> Server<'a> {
        Server {
            project,
            handshake: None,
        }
    }

    pub fn takes_batches(&self) -> bool {
        self.handshake == Some(WITH_BATCHES)
    }

    pub fn answer(&mut self, message: &Json) -> Answer {
        let is_json_rpc = message.text("jsonrpc") == Some("2.0");
        let Some(method) = message.text("method").filter(|_| is_json_rpc) else {
            // We send no requests, and answering a stray response could start a loop.
            let is_response = message.get("result").is_some() || message.get("error").is_some();
            return if is_response {
                Answer::Nothing
            } else {
                invalid_request(message)
            };
        };
        let no_params = object! {};
        let params = given(message, "params").unwrap_or(&no_params);
        if message.get("id").is_none() {
            return match (method, params.get("requestId")) {
                ("notifications/cancelled", Some(id)) => Answer::Cancel(id.clone()),
                _ => Answer::Nothing,
            };
        }
        let Some(id) = id_of(message) else {
            return invalid_request(message);
        };
        let is_stateless = match method {
            "initialize" => false,
            "server/discover" => true,
            _ => meta(params, VERSION_KEY).is_some(),
        };
        let responder = Responder {
            id: id.clone(),
            is_stateless,
        };
        match self.refusal(&responder, method, params) {
            Some(refusal) => Answer::Now(refusal),
            None => self.dispatch(&responder, method, params),
        }
    }

    /// The response to a request that fits no revision that we speak.
    fn refusal(&self, responder: &Responder, method: &str, params: &Json) -> Option<Json> {
        if !params.is_object() {
            return Some(responder.failure(INVALID_PARAMS, "params must be an object"));
        }
        let version = meta(params, VERSION_KEY).and_then(Json::as_str);
        let is_introduced = match version {
            _ if !responder.is_stateless => {
                self.handshake.is_some() || matches!(method, "initialize" | "ping")
            }
            None => false,
            Some(STATELESS) => meta(params, CAPABILITIES_KEY).is_some_and(Json::is_object),
            Some(other) => {
                let data = object! {"supported": supported_versions(), "requested": other};
                let cause = "Unsupported protocol version";
                return Some(response::failure_with_data(
                    Some(&responder.id),
                    UNSUPPORTED_VERSION,
                    cause,
                    Some(data),
                ));
            }
        };
        if is_introduced {
            return None;
        }
        let fix =
            format!("call initialize first, or give {VERSION_KEY} and {CAPABILITIES_KEY} in _meta");
        Some(responder.failure(INVALID_PARAMS, &fix))
    }

    fn dispatch(&mut self, responder: &Responder, method: &str, params: &Json) -> Answer {
        let response = match method {
            "initialize" => responder.success(self.initialize(params)),
            "server/discover" => responder.cacheable_success(
                self_description().with("supportedVersions", supported_versions()),
            ),
            "ping" if !responder.is_stateless => responder.success(object! {}),
            "tools/list" if params.text("cursor").is_some() => {
                responder.failure(INVALID_PARAMS, "there is only one page")
            }
            "tools/list" => {
                let tools = Json::list(TOOLS.iter().map(Tool::definition));
                responder.cacheable_success(object! {"tools": tools})
            }
            "tools/call" => return self.call_tool(responder, params),
            _ => responder.failure(
                UNKNOWN_METHOD,
                &format!("unknown method {}", quote_briefly(method)),
            ),
        };
        Answer::Now(response)
    }

    /// Agrees on the client's revision, or else offers our newest.
    fn initialize(&mut self, params: &Json) -> Json {
        let wanted = params.text("protocolVersion");
        let version = HANDSHAKES
            .into_iter()
            .find(|known| wanted == Some(known))
            .unwrap_or(HANDSHAKES[0]);
        self.handshake = Some(version);
        self_description()
            .with("protocolVersion", version)
            .with("serverInfo", server_info())
    }

    fn call_tool(&self, responder: &Responder, params: &Json) -> Answer {
        let name = params.text("name").unwrap_or_default();
        let Some(tool) = TOOLS.iter().find(|tool| tool.name == name) else {
            let cause = format!("unknown tool {}", quote_briefly(name));
            return Answer::Now(responder.failure(INVALID_PARAMS, &cause));
        };
        let no_arguments = object! {};
        let arguments = given(params, "arguments").unwrap_or(&no_arguments);
        if !arguments.is_object() {
            return Answer::Now(responder.failure(INVALID_PARAMS, "arguments must be an object"));
        }
        let input = ToolInput {
            project: self.project,
            arguments,
            session: calling_session(params),
        };
        let answer = tool.check(arguments).and_then(|()| match tool.action {
            Action::Quick(act) => Ok(Answer::Now(responder.tool_result(act(input)))),
            Action::Run => Ok(match PendingRun::start(&input, responder.clone())? {
                Some(run) => Answer::Later(run),
                None => Answer::Now(responder.tool_result(runs::nothing_to_run(self.project))),
            }),
        });
        answer.unwrap_or_else(|error| Answer::Now(responder.tool_result(Err(error))))
    }
}

fn invalid_request(message: &Json) -> Answer {
    let rule =
        "a request is an object with \"jsonrpc\": \"2.0\", a method, and a string or integer id";
    Answer::Now(response::failure(id_of(message), INVALID_REQUEST, rule))
}

/// A member of `object`. Null counts as left out.
fn given<'a>(object: &'a Json, key: &str) -> Option<&'a Json> {
    object.get(key).filter(|json| json.value != Value::Null)
}

fn meta<'a>(params: &'a Json, key: &str) -> Option<&'a Json> {
    params.get("_meta")?.get(key)
}

/// The session that the request names, or else the one in our environment.
fn calling_session(params: &Json) -> Option<String> {
    let named = ["threadId", "sessionId"]
        .into_iter()
        .find_map(|key| meta(params, key)?.as_str());
    match named {
        Some(id) if agents::is_session_id(id) => Some(id.into()),
        _ => agents::ambient_session(),
    }
}

fn self_description() -> Json {
    object! {"capabilities": object! {"tools": object! {}}, "instructions": INSTRUCTIONS}
}

fn supported_versions() -> Json {
    Json::list([STATELESS].into_iter().chain(HANDSHAKES))
}
